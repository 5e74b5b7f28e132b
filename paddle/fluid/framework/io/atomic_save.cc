#include "paddle/fluid/framework/io/atomic_save.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <set>
#include <system_error>

#include "paddle/fluid/platform/enforce.h"

namespace scull::io {
namespace {

namespace fs = std::filesystem;

// An open file or folder.
class Handle {
 public:
  explicit Handle(const fs::path& path) : fd_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (fd_ < 0) throw std::system_error(errno, std::generic_category());
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    flock(fd_, LOCK_UN);  // closing would not do that if a child has been forked meanwhile
    close(fd_);
  }

  // Saves to one folder take turns, on file systems that have locks.
  void Lock() const {
    while (flock(fd_, LOCK_EX) != 0 && errno == EINTR) continue;
  }

  // EINVAL is from a file system that cannot sync a folder.
  void Sync() const {
    if (fsync(fd_) != 0 && errno != EINVAL) throw std::system_error(errno, std::generic_category());
  }

 private:
  int fd_;
};

void Sync(const fs::path& path) { Handle(path).Sync(); }

std::set<fs::path> NamesIn(const fs::path& folder) {
  std::set<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    names.insert(entry.path().filename());
  }
  return names;
}

// Renaming must replace neither a device nor a folder. The successor gets the same permissions.
void PrepareSuccessor(const fs::path& old, const fs::path& successor) {
  const fs::file_status status = fs::status(old);
  SCULL_ENFORCE(!fs::exists(status) || fs::is_regular_file(status), "{} is not a regular file",
                old.filename().string());
  if (!fs::exists(successor)) return;
  const Handle file(successor);
  std::error_code no_permissions_here;
  if (fs::exists(status)) fs::permissions(successor, status.permissions(), no_permissions_here);
  file.Sync();
}

void Blaming(const fs::path& target, FunctionRef<void()> save) {
  try {
    SCULL_ENFORCE(!target.empty() && target.native().find('\0') == std::string::npos,
                  "the path is empty or holds a null character");
    save();
  } catch (const std::system_error& error) {
    Fail(ErrorCode::kFileSystem, "cannot write {}: {}", target.c_str(), error.code().message());
  } catch (const Error& error) {
    Fail(ErrorCode::kFileSystem, "cannot write {}: {}", target.c_str(), error.what());
  }
}

// A save's turn in a folder, and its hidden workplace there. No system call replaces two files at
// once, so each first becomes a link through `current`, and a single rename turns them all:
//
//   NAME -> WORKPLACE/current/NAME          current -> old, which has the files as they were
//                                           current -> new, from the instant of the save
//
// Settle makes them plain files again. Only that one rename changes what a reader finds.
class Workplace {
 public:
  // Each user has a workplace of their own for each file that they save alone.
  explicit Workplace(const fs::path& folder, const fs::path& file = {})
      : folder_(folder),
        root_(folder / fmt::format(".scull-{:x}", fs::hash_value(file) + geteuid())),
        handle_(folder) {
    handle_.Lock();
    Settle();
    fs::create_directories(staging());
  }
  Workplace(const Workplace&) = delete;
  Workplace& operator=(const Workplace&) = delete;
  ~Workplace() {
    try {
      Settle();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The links serve readers just as well, and the next save tries again.
    }
  }

  fs::path staging() const { return root_ / "new"; }

  // Each of `names` becomes the file of that name in staging(), or vanishes if there is none.
  void Commit(const std::set<fs::path>& names) const {
    for (const fs::path& name : names) PrepareSuccessor(folder_ / name, staging() / name);
    if (names.size() > 1 && HasLinks()) {
      LinkThroughCurrent(names);
      SetLink("new", root_ / "current");
      return Sync(root_);
    }
    const std::set<fs::path> staged = NamesIn(staging());
    for (const fs::path& name : staged) fs::rename(staging() / name, folder_ / name);
    for (const fs::path& name : names) {
      if (!staged.contains(name)) fs::remove(folder_ / name);
    }
    handle_.Sync();
  }

 private:
  fs::path ThroughCurrent(const fs::path& name) const {
    return root_.filename() / "current" / name;
  }

  bool HasLinks() const {
    std::error_code error;
    fs::create_symlink("old", root_ / "current", error);
    if (error && error != std::errc::operation_not_permitted && error != std::errc::not_supported &&
        error != std::errc::function_not_supported) {
      throw std::system_error(error);
    }
    return !error;
  }

  void SetLink(const fs::path& target, const fs::path& link) const {
    fs::create_symlink(target, root_ / "link");
    fs::rename(root_ / "link", link);
  }

  void LinkThroughCurrent(const std::set<fs::path>& names) const {
    const fs::path old = root_ / "old";
    fs::create_directory(old);
    for (const fs::path& name : names) {
      if (!fs::exists(folder_ / name)) continue;
      std::error_code error;
      fs::create_hard_link(fs::canonical(folder_ / name), old / name, error);
      if (error) fs::copy_file(folder_ / name, old / name);
      Sync(old / name);
    }
    for (const fs::path& path : {old, staging(), root_, folder_}) Sync(path);
    for (const fs::path& name : names) SetLink(ThroughCurrent(name), folder_ / name);
    handle_.Sync();
  }

  // Completes a save that got as far as its instant, and undoes any other.
  void Settle() const {
    if (fs::is_symlink(root_ / "current")) {
      for (const fs::path& name : NamesIn(folder_)) {
        std::error_code no_link;
        if (fs::read_symlink(folder_ / name, no_link) != ThroughCurrent(name)) continue;
        if (fs::exists(folder_ / name)) {
          fs::rename(folder_ / ThroughCurrent(name), folder_ / name);
        } else {
          fs::remove(folder_ / name);
        }
      }
      handle_.Sync();
    }
    fs::remove_all(root_);
  }

  fs::path folder_;
  fs::path root_;
  Handle handle_;
};

void CreateFolder(const fs::path& folder) {
  if (fs::exists(folder)) return SCULL_ENFORCE(fs::is_directory(folder), "it is not a folder");
  CreateFolder(folder.parent_path());
  fs::create_directory(folder);
  Sync(folder.parent_path());
}

}  // namespace

void SaveFile(const fs::path& path, FunctionRef<void(const fs::path&)> write) {
  Blaming(path, [&] {
    SCULL_ENFORCE(!fs::exists(path) || fs::is_regular_file(path), "it is not a regular file");
    const fs::path target = fs::weakly_canonical(fs::absolute(path));
    const Workplace workplace(target.parent_path(), target.filename());
    const fs::path temporary = workplace.staging() / target.filename();
    write(temporary);
    SCULL_ENFORCE(fs::exists(temporary), "nothing was written");
    workplace.Commit({target.filename()});
  });
}

void SaveFolder(const fs::path& folder, FunctionRef<void(const fs::path&)> write,
                std::span<const std::string> obsolete) {
  Blaming(folder, [&] {
    const fs::path target = fs::absolute(folder);
    const bool created = !fs::exists(target);
    CreateFolder(target);
    try {
      const Workplace workplace(target);
      write(workplace.staging());
      std::set<fs::path> names = NamesIn(workplace.staging());
      for (const std::string& name : obsolete) {
        SCULL_ENFORCE(name.find('/') == std::string::npos, "{} is not a file in it", name);
        names.insert(name);
      }
      workplace.Commit(names);
    } catch (...) {
      if (created) rmdir(target.c_str());
      throw;
    }
  });
}

}  // namespace scull::io
