// Internal: recognises the files that people take for a model, a part of one, or its inputs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace scull::io {

// As many of them as the file has and gives.
std::string FirstBytes(const std::filesystem::path& path, size_t count);

// What the file is and what to do about it, to follow "FILE is ". Empty if it is of no known kind.
// It goes by a few bytes, so ask only about a file that could not be read.
std::string_view ForeignKind(const std::filesystem::path& path);

// Throws if it has a ForeignKind.
void RefuseIfForeign(const std::filesystem::path& path);

}  // namespace scull::io
