#include "paddle/fluid/framework/io/model_files.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include "paddle/fluid/platform/enforce.h"

namespace scull::io {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path WithExtension(fs::path path, const char* extension) {
  return path.replace_extension(extension);
}

std::string FirstBytes(const fs::path& path, std::streamsize count) {
  std::string bytes(count, '\0');
  bytes.resize(std::ifstream(path, std::ios::binary).read(bytes.data(), count).gcount());
  return bytes;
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

// The files of a folder that `matches` accepts, by name.
std::vector<fs::path> FilesIn(const fs::path& folder, bool (*matches)(const fs::path&)) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (IsFile(entry->path()) && matches(entry->path())) files.push_back(entry->path());
  }
  if (error) Fail(ErrorCode::kFileSystem, "cannot list {}: {}", folder.string(), error.message());
  std::sort(files.begin(), files.end());
  return files;
}

std::string ListNames(const std::vector<fs::path>& files) {
  std::string names;
  for (const fs::path& file : files)
    names += (names.empty() ? "" : ", ") + file.filename().string();
  return names;
}

fs::path ProgramInFolder(const fs::path& folder) {
  std::vector<fs::path> programs = FilesIn(folder, HasProgramName);
  if (programs.empty()) programs = FilesIn(folder, StartsLikeProgram);
  if (programs.empty()) {
    Fail(ErrorCode::kFileSystem, "{} holds no model: expected __model__, NAME.pdmodel or NAME.json",
         folder.string());
  }
  SCULL_ENFORCE(programs.size() == 1, "{} holds several models; name one of them: {}",
                folder.string(), ListNames(programs));
  return programs[0];
}

bool StaysInFolder(const std::string& name) {
  const fs::path path(name);
  return !name.empty() && name.find('\0') == std::string::npos && path.is_relative() &&
         std::find(path.begin(), path.end(), "..") == path.end();
}

}  // namespace

fs::path FindProgram(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return ProgramInFolder(path);
  for (const char* suffix : {"", ".pdmodel", ".json"}) {
    if (IsFile(path.string() + suffix)) return path.string() + suffix;
  }
  Fail(ErrorCode::kFileSystem,
       "cannot find the model {0}: no such folder or file, nor {0}.pdmodel or {0}.json",
       path.string());
}

bool IsPir(const fs::path& program) { return program.extension() == ".json"; }

std::optional<fs::path> FindCombinedWeights(const fs::path& program,
                                            std::span<const std::string> parameters) {
  if (program.extension() == ".pdmodel" || IsPir(program))
    return WithExtension(program, ".pdiparams");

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
    Fail(ErrorCode::kFileSystem, "the weights of {} are missing: expected {} or {}",
         program.string(), (folder / "__params__").string(),
         ParameterFile(program, parameters[0]).string());
  }
  SCULL_ENFORCE(candidates.size() == 1,
                "cannot tell which file holds the weights of {}; rename one to __params__: {}",
                program.string(), ListNames(candidates));
  return candidates[0];
}

fs::path ParameterFile(const fs::path& program, const std::string& parameter) {
  SCULL_ENFORCE(StaysInFolder(parameter),
                "{}: the parameter '{}' does not name a file inside the model's folder",
                program.string(), parameter.c_str());
  return program.parent_path() / parameter;
}

}  // namespace scull::io
