// Internal: finds a model's files, in each of the layouts that Paddle has saved.
//
//   __model__ and a file per parameter
//   __model__ and __params__, or any other two names
//   NAME.pdmodel and NAME.pdiparams
//   NAME.json (PIR) and NAME.pdiparams
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace scull::io {

// The program file that a folder, a file or a prefix stands for.
std::filesystem::path FindProgram(const std::filesystem::path& path);

// Whether a program file is PIR's JSON rather than a ProgramDesc.
bool IsPir(const std::filesystem::path& program);

// The one file that holds all of these parameters, or nothing if each has a file of its own.
std::optional<std::filesystem::path> FindCombinedWeights(const std::filesystem::path& program,
                                                         std::span<const std::string> parameters);

// A parameter's own file. Throws if its name would lead out of the program's folder.
std::filesystem::path ParameterFile(const std::filesystem::path& program,
                                    const std::string& parameter);

}  // namespace scull::io
