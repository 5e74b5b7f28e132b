// Internal: saving such that a kill, a power cut or a full disk leaves the previous save whole.
//
// What a killed save leaves behind is hidden, and the next save to that place removes it. Whatever
// `write` throws becomes an Error that names the target.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "paddle/fluid/platform/function_ref.h"

namespace scull::io {

// `write` creates the file `temporary`, which then takes the place of `path`, or of the file that
// `path` links to.
void SaveFile(const std::filesystem::path& path,
              FunctionRef<void(const std::filesystem::path& temporary)> write);

// `write` puts files (no folders) into the empty folder `staging`. Then, in one instant, they all
// appear in `folder` and the files named in `obsolete` vanish. The folder is created if need be.
// Nothing else in it is touched, and it is never moved, so it may be "." or a mount point.
//
// On a file system without symbolic links the files appear one by one, each of them whole.
void SaveFolder(const std::filesystem::path& folder,
                FunctionRef<void(const std::filesystem::path& staging)> write,
                std::span<const std::string> obsolete = {});

}  // namespace scull::io
