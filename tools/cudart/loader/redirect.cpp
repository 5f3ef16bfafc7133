// Every process of a tree has this in LD_AUDIT, so the loader asks it about each library: see rtld-audit(7).
// A library that has a stand-in in our folder is replaced, even if the program names its path or has an RPATH.
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using Path = std::array<char, PATH_MAX>;

const char* file_name_of(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash == nullptr ? path : slash + 1;
}

// libcudart.so.12.9.79 has the stand-in libcudart.so.12.
bool find_stand_in(const char* name, Path& path) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(file_name_of), &self);
  const char* version = std::strstr(name, ".so.");
  const char* minor = version == nullptr ? nullptr : std::strchr(version + std::strlen(".so."), '.');
  const auto name_length = static_cast<int>(minor == nullptr ? std::strlen(name) : minor - name);
  const auto folder_length = static_cast<int>(file_name_of(self.dli_fname) - self.dli_fname);
  return std::snprintf(path.data(), path.size(), "%.*s%.*s", folder_length, self.dli_fname, name_length, name) > 0 &&
         access(path.data(), R_OK) == 0;
}

}  // namespace

extern "C" {

unsigned la_version(unsigned /*version*/) { return 1; }

// The loader holds its lock from the question until it has used the answer.
char* la_objsearch(const char* wanted, uintptr_t* /*cookie*/, unsigned /*stage*/) {
  static Path stand_in, real;
  const char* name = file_name_of(wanted);
  if (std::strncmp(name, "libcu", 5) != 0 && std::strncmp(name, "libnv", 5) != 0) return const_cast<char*>(wanted);
  if (find_stand_in(name, stand_in)) return stand_in.data();
  // A link such as libcudart.so shows its version only by where it leads.
  const bool linked = name != wanted && realpath(wanted, real.data()) != nullptr;
  return linked && find_stand_in(file_name_of(real.data()), stand_in) ? stand_in.data() : const_cast<char*>(wanted);
}
}
