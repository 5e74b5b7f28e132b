#include <nanobind/stl/vector.h>

#include "paddle/fluid/pybind/arrays.h"

namespace scull::python {
namespace {

using Level = nb::ndarray<const int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void Construct(Lod* self, const std::vector<Level>& levels) {
  std::vector<Offsets> offsets;
  offsets.reserve(levels.size());
  for (const Level& level : levels) offsets.emplace_back(level.data(), level.size());
  new (self) Lod(std::span<const Offsets>(offsets));
}

// Read-only, because a Lod is checked once and shared.
auto LevelAt(const Lod& lod, int level) {
  if (level < 0) level += lod.levels();
  if (level < 0 || level >= lod.levels()) throw nb::index_error("no such level of offsets");
  return nb::ndarray<nb::numpy, const int64_t, nb::ndim<1>>(lod[level].data(), {lod[level].size()});
}

}  // namespace

void BindLod(nb::module_& module) {
  nb::class_<Lod>(module, "Lod")
      .def("__init__", &Construct)
      .def("__len__", &Lod::levels)
      .def("__getitem__", &LevelAt, nb::rv_policy::reference_internal)
      .def("check_covers", &Lod::CheckCovers);
}

}  // namespace scull::python
