// Internal: Open MPI, compiled against but not linked, so that a wheel does not take it along.
#pragma once

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <string>

namespace scull::collective::mpi {

// Opens the library, and returns its file and version. Throws kUnavailable.
std::string Open();

void* Symbol(const char* name);
void Check(int status, const char* function);

}  // namespace scull::collective::mpi

#define SCULL_MPI_SYMBOL(type, name)                                                  \
  ([] {                                                                               \
    static const auto symbol = reinterpret_cast<type>(collective::mpi::Symbol(name)); \
    return symbol;                                                                    \
  }())

// Handles such as MPI_COMM_WORLD are addresses in the library too.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) SCULL_MPI_SYMBOL(type, #global)

// Calls an MPI function, and throws kUnavailable if it fails.
#define SCULL_MPI(function, ...) \
  collective::mpi::Check(SCULL_MPI_SYMBOL(decltype(&(function)), #function)(__VA_ARGS__), #function)
