// Passes for an MPI library with another binary interface than Open MPI's.
#include <cstdio>

extern "C" int MPI_Get_library_version(char* text, int* length) {
  *length = std::snprintf(text, 64, "MPICH Version: 4.0\n");
  return 0;
}
