// Internal: the parts of scull._core. python/scull/_core.pyi declares what they define.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace scull::python {

namespace nb = nanobind;

// Paths come as bytes, because they need not be UTF-8.
inline std::string StringOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Makes each scull::Error the exception in scull.errors that fits its code.
void TranslateErrors();

void BindGraph(nb::module_& module);
void BindLac(nb::module_& module);
void BindLod(nb::module_& module);
void BindModel(nb::module_& module);
void BindOps(nb::module_& module);
void BindQuantize(nb::module_& module);
void BindTrainer(nb::module_& module);

}  // namespace scull::python
