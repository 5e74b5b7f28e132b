#include <cstring>

#include "paddle/fluid/platform/enforce.h"
#include "paddle/fluid/pybind/bindings.h"

namespace scull::python {
namespace {

const char* ClassName(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
      return "InvalidArgumentError";
    case ErrorCode::kFileSystem:
      return "FileError";
    case ErrorCode::kUnsupported:
      return "UnsupportedError";
    case ErrorCode::kOutOfMemory:
      return "OutOfMemoryError";
    case ErrorCode::kUnavailable:
      return "UnavailableError";
  }
  return "Error";
}

void Raise(const Error& error) {
  const nb::object type = nb::module_::import_("scull.errors").attr(ClassName(error.code()));
  // The message may quote any bytes of a damaged file.
  const auto size = static_cast<Py_ssize_t>(std::strlen(error.what()));
  const nb::object text = nb::steal(PyUnicode_DecodeUTF8(error.what(), size, "backslashreplace"));
  if (text.is_valid()) PyErr_SetObject(type.ptr(), text.ptr());
}

}  // namespace

void TranslateErrors() {
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*payload*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      Raise(error);
    }
  });
}

}  // namespace scull::python
