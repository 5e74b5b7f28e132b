#include "paddle/fluid/framework/io/atomic_save.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "paddle/fluid/framework/io/output_file.h"
#include "tests/framework/io/files.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

void Put(const fs::path& path, const std::string& bytes) {
  io::OutputFile file(path);
  file.Write(bytes.data(), bytes.size());
  file.Close();
}

void Save(const std::string& folder, const Files& files,
          const std::vector<std::string>& obsolete = {}) {
  const auto write = [&](const fs::path& staging) {
    for (const auto& [name, bytes] : files) Put(staging / name, bytes);
  };
  io::SaveFolder(folder, write, obsolete);
}

// What a reader finds.
Files Visible(const std::string& folder) {
  Files files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().filename()] = ReadFile(entry.path());
  }
  return files;
}

void ExpectOnly(const std::string& folder, const Files& files) {
  EXPECT_EQ(Visible(folder), files);
  for (const auto& entry : fs::directory_iterator(folder)) {
    EXPECT_TRUE(fs::is_regular_file(entry.symlink_status())) << entry;
  }
}

// While it lives, no file can grow beyond that size.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &limit_);
    const rlimit lower = {bytes, limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &limit_);
    signal(SIGXFSZ, handler_);
  }

 private:
  sighandler_t handler_;
  rlimit limit_ = {};
};

TEST(SaveFolder, ChangesOnlyItsOwnFiles) {
  const TemporaryFolder root;
  const std::string folder = root / "deep/er";
  Save(folder + "/", {{"a", "1"}, {"b", "1"}});
  WriteFile(folder + "/notes", "mine");
  fs::permissions(folder + "/a", fs::perms::owner_read);
  fs::create_directory_symlink(folder, root / "link");
  Save(root / "link/.", {{"a", "2"}, {"c", "2"}}, {"b", "absent"});
  ExpectOnly(folder, {{"a", "2"}, {"c", "2"}, {"notes", "mine"}});
  EXPECT_EQ(fs::status(folder + "/a").permissions(), fs::perms::owner_read);
  EXPECT_TRUE(fs::is_symlink(root / "link"));
}

TEST(SaveFolder, RefusesWhatItCannotReplace) {
  const TemporaryFolder folder;
  WriteFile(folder / "b/inner", "mine");
  ExpectError({"b is not a regular file"}, [&] { Save(folder.path(), {{"a", ""}, {"b", ""}}); });
  ExpectError({"inner", "not a folder"}, [&] { Save(folder / "b/inner", {{"a", ""}}); });
  ExpectError({"../a is not a file in it"}, [&] { Save(folder / "b", {}, {"../a"}); });
  ExpectError({"path is empty"}, [&] { Save("", {{"a", ""}}); });
  ExpectOnly(folder / "b", {{"inner", "mine"}});
  EXPECT_EQ(Visible(folder.path()), Files());
}

TEST(SaveFolder, AFullDiskChangesNothing) {
  const TemporaryFolder folder;
  const Files old = {{"a", "1"}, {"b", "1"}};
  Save(folder.path(), old);
  // The first fails when it is closed, and the second when it is written.
  for (const size_t bytes : {200, 200'000}) {
    const FullDisk full(100);
    const Files files = {{"a", "2"}, {"b", std::string(bytes, '2')}};
    ExpectError({folder.path(), "b: File too large"}, [&] { Save(folder.path(), files); });
    ExpectError({"File too large"}, [&] { Save(folder / "new", files); });
    ExpectError({"File too large"}, [&] {
      io::SaveFile(folder / "a", [&](const fs::path& path) { Put(path, files.at("b")); });
    });
  }
  ExpectOnly(folder.path(), old);
}

TEST(SaveFolder, AKillLeavesOneSaveWhole) {
  const TemporaryFolder folder;
  const Files even = {{"a", "0"}, {"b", "0"}, {"c", "0"}};
  const Files odd = {{"a", "1"}, {"b", "1"}, {"d", "1"}};
  Save(folder.path(), even);
  for (int round = 0; round < 60; ++round) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    while (child == 0) {
      Save(folder.path(), odd, {"c"});
      Save(folder.path(), even, {"d"});
    }
    usleep(round * 173);
    kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    const Files found = Visible(folder.path());
    ASSERT_TRUE(found == even || found == odd) << testing::PrintToString(found);
  }
  Save(folder.path(), even, {"d"});
  ExpectOnly(folder.path(), even);
}

TEST(SaveFile, WritesThroughALinkAndClearsUpAfterAKill) {
  const TemporaryFolder folder;
  WriteFile(folder / "real/file", "old");
  fs::create_symlink("real/file", folder / "link");
  const auto die = [](const fs::path& path) {
    Put(path, "half");
    raise(SIGKILL);
  };
  const pid_t child = fork();
  if (child == 0) io::SaveFile(folder / "link", die);
  waitpid(child, nullptr, 0);
  EXPECT_EQ(ReadFile(folder / "link"), "old");
  io::SaveFile(folder / "link", [](const fs::path& path) { Put(path, "new"); });
  ExpectOnly(folder / "real", {{"file", "new"}});
  ExpectError({"not a regular file"}, [&] { io::SaveFile(folder / "real", die); });
}

}  // namespace
}  // namespace scull::test
