// The files that targets read.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace scull::test::fuzz {

// Writes the file `name` in a temporary folder of this process, and returns its path.
std::string Stage(const std::string& name, std::string_view bytes);

// The small files with one of these endings in the folder SCULL_FUZZ_MODELS, at any depth, if that
// variable is set. They are in order of their paths.
std::vector<std::filesystem::path> ExtraFiles(std::initializer_list<std::string_view> endings);

// `seeds`, and the contents of ExtraFiles.
std::vector<std::string> WithExtraFiles(std::vector<std::string> seeds,
                                        std::initializer_list<std::string_view> endings);

}  // namespace scull::test::fuzz
