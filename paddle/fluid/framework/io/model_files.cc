#include "paddle/fluid/framework/io/model_files.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "paddle/fluid/framework/io/foreign_files.h"
#include "paddle/fluid/platform/enforce.h"

namespace scull::io {
namespace {

namespace fs = std::filesystem;

using Filter = std::function<bool(const fs::path&)>;

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

fs::path WithExtension(fs::path path, const char* extension) {
  return path.replace_extension(extension);
}

// A model's folder may hold other JSON files, such as its configuration.
bool LooksLikePir(const fs::path& path) {
  if (!IsPir(path)) return false;
  const std::string start = FirstBytes(path, 4096);
  return IsFile(WithExtension(path, ".pdiparams")) ||
         start.find("\"base_code\"") != std::string::npos ||
         start.find("\"regions\"") != std::string::npos;
}

// A PIR program beside a ProgramDesc of the same name is the same model.
bool HasProgramName(const fs::path& path) {
  return path.filename() == "__model__" || path.extension() == ".pdmodel" ||
         (LooksLikePir(path) && !IsFile(WithExtension(path, ".pdmodel")));
}

// A program opens with its first block, and that with the index 0 and the parent -1.
bool StartsLikeProgram(const fs::path& path) {
  const std::string_view first_block("\x08\x00\x10\xff\xff\xff\xff", 7);
  const std::string bytes = FirstBytes(path, 16);
  return bytes.starts_with('\x0a') && bytes.find(first_block) != std::string::npos;
}

// A weight's record opens with version 0, no LoD levels, and version 0 again.
bool StartsLikeWeights(const fs::path& path) {
  return FirstBytes(path, 16) == std::string(16, '\0');
}

// What `matches` accepts in a folder, by name. Archives made on macOS hold a file ._NAME of
// metadata beside each NAME.
std::vector<fs::path> EntriesIn(const fs::path& folder, const Filter& matches) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end;
       !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (!path.filename().string().starts_with("._") && matches(path)) entries.push_back(path);
  }
  if (error) Fail(ErrorCode::kFileSystem, "cannot list {}: {}", folder.string(), error.message());
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<fs::path> FilesIn(const fs::path& folder, const Filter& matches) {
  return EntriesIn(folder, [&](const fs::path& path) { return IsFile(path) && matches(path); });
}

std::string ListNames(const std::vector<fs::path>& files) {
  std::string names;
  for (const fs::path& file : files)
    names += (names.empty() ? "" : ", ") + file.filename().string();
  return names;
}

// For the message that something is missing: the first file that may have been taken for it.
std::string ForeignHint(const fs::path& folder) {
  const std::vector<fs::path> files =
      FilesIn(folder, [](const fs::path& file) { return !ForeignKind(file).empty(); });
  if (files.empty()) return "";
  return fmt::format("; {} is {}", files[0].filename().string(), ForeignKind(files[0]));
}

bool IsModelFolder(const fs::path& path) {
  return access(path.c_str(), R_OK | X_OK) == 0 && IsFolder(path) &&
         !FilesIn(path, HasProgramName).empty();
}

std::optional<fs::path> ProgramInFolder(const fs::path& folder) {
  std::vector<fs::path> programs = FilesIn(folder, HasProgramName);
  if (programs.empty()) programs = FilesIn(folder, StartsLikeProgram);
  if (programs.empty()) return std::nullopt;
  SCULL_ENFORCE(programs.size() == 1, "{} holds several models; name one of them: {}",
                folder.string(), ListNames(programs));
  return programs[0];
}

[[noreturn]] void FailToFind(const fs::path& path) {
  if (!IsFolder(path)) {
    for (const char* suffix : {".pdparams", ".onnx", ".tar", ".tar.gz", ".tgz", ".zip"}) {
      RefuseIfForeign(path.string() + suffix);
    }
    Fail(ErrorCode::kFileSystem,
         "cannot find the model {0}: no such folder or file, nor {0}.pdmodel or {0}.json",
         path.string());
  }
  if (const std::vector<fs::path> inner = EntriesIn(path, IsModelFolder); !inner.empty()) {
    Fail(ErrorCode::kFileSystem, "{} holds no model itself; name one of the folders in it: {}",
         path.string(), ListNames(inner));
  }
  Fail(ErrorCode::kFileSystem, "{} holds no model: expected __model__, NAME.pdmodel or NAME.json{}",
       path.string(), ForeignHint(path));
}

bool StaysInFolder(const std::string& name) {
  const fs::path path(name);
  return !name.empty() && name.find('\0') == std::string::npos && path.is_relative() &&
         std::find(path.begin(), path.end(), "..") == path.end();
}

}  // namespace

fs::path FindProgram(const fs::path& path) {
  if (IsFolder(path)) {
    if (const std::optional<fs::path> program = ProgramInFolder(path)) return *program;
  }
  fs::path prefix = path.has_filename() ? path : path.parent_path();  // without a trailing slash
  if (prefix.extension() == ".pdiparams") prefix.replace_extension();
  for (const char* suffix : {"", ".pdmodel", ".json"}) {
    if (IsFile(prefix.string() + suffix)) return prefix.string() + suffix;
  }
  FailToFind(IsFolder(path) ? path : prefix);
}

bool IsPir(const fs::path& program) { return program.extension() == ".json"; }

std::optional<fs::path> FindCombinedWeights(const fs::path& program,
                                            std::span<const std::string> parameters) {
  if (program.extension() == ".pdmodel" || IsPir(program)) {
    const fs::path weights = WithExtension(program, ".pdiparams");
    if (IsFile(weights)) return weights;
    Fail(ErrorCode::kFileSystem, "the weights of {} are missing: expected {}{}", program.string(),
         weights.string(), ForeignHint(program.parent_path()));
  }

  const fs::path folder = program.parent_path();
  const auto has_file = [&](const std::string& name) {
    return StaysInFolder(name) && IsFile(folder / name);
  };
  if (std::all_of(parameters.begin(), parameters.end(), has_file)) return std::nullopt;
  for (const char* usual : {"__params__", "params"}) {
    if (IsFile(folder / usual)) return folder / usual;
  }
  if (std::any_of(parameters.begin(), parameters.end(), has_file)) return std::nullopt;

  const std::vector<fs::path> candidates = FilesIn(folder, StartsLikeWeights);
  if (candidates.empty()) {
    Fail(ErrorCode::kFileSystem, "the weights of {} are missing: expected {} or {}{}",
         program.string(), (folder / "__params__").string(),
         ParameterFile(program, parameters[0]).string(), ForeignHint(folder));
  }
  SCULL_ENFORCE(candidates.size() == 1,
                "cannot tell which file holds the weights of {}; rename one to __params__: {}",
                program.string(), ListNames(candidates));
  return candidates[0];
}

fs::path ParameterFile(const fs::path& program, const std::string& parameter) {
  SCULL_ENFORCE(StaysInFolder(parameter),
                "{}: the parameter '{}' does not name a file inside the model's folder",
                program.string(), parameter);
  return program.parent_path() / parameter;
}

}  // namespace scull::io
