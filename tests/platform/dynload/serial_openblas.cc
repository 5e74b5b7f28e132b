// A library that introduces itself as the serial build of OpenBLAS.
extern "C" {
int openblas_get_parallel() { return 0; }
const char* openblas_get_config() { return "OpenBLAS SINGLE_THREADED"; }
void openblas_set_num_threads(int /*threads*/) {}
}
