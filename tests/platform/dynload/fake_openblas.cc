// A library that introduces itself as whichever build of OpenBLAS a test wants.
namespace {
int parallel = 0;
const char* config = "";
}  // namespace

extern "C" {
void pose_as(int new_parallel, const char* new_config) {
  parallel = new_parallel;
  config = new_config;
}
int openblas_get_parallel() { return parallel; }
const char* openblas_get_config() { return config; }
void openblas_set_num_threads(int /*threads*/) {}
}
