#include "sim/cuda/ipc.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace warpsim::cudart {

Ipc::SharedFile::SharedFile(int descriptor, std::uint64_t bytes) : file(descriptor, "share device memory") {
  struct stat facts {};
  fstat(descriptor, &facts);
  inode = facts.st_ino;
  void* const mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  require(mapping != MAP_FAILED, Status::memory_allocation);
  pages = {static_cast<std::byte*>(mapping), bytes};
}

Ipc::SharedFile::~SharedFile() { munmap(pages.data(), pages.size()); }

Answer Ipc::serve(const Call<ExportMemory>& call) {
  exec::DeviceMemory& memory = *pool_.device();
  std::erase_if(exported_, [&](const auto& entry) { return memory.find(entry.first) == nullptr; });
  const std::optional<unsigned> gpu = pool_.gpu_of(call.address);
  require(gpu.has_value());
  // The other process does not wait for this one's streams, so it must find their work done.
  client_.synchronize_gpu(*gpu);
  require(memory.find(call.address) != nullptr);
  const exec::Allocation old = *memory.find(call.address);
  const auto [entry, is_new] =
      exported_.contains(old.base)
          ? std::pair(exported_.find(old.base), false)
          : exported_.try_emplace(old.base, memfd_create("warpsim-ipc", MFD_CLOEXEC), old.bytes);
  const SharedFile& shared = entry->second;
  if (is_new) {
    if (ftruncate(shared.file.number(), static_cast<off_t>(old.bytes)) != 0) {
      exported_.erase(entry);
      throw Refusal(Status::memory_allocation);
    }
    std::copy_n(old.host, old.bytes, shared.pages.data());
    memory.free(old.base);
    memory.map(old.base, shared.pages, old.name);
  }
  return Answer::of(ExportedMemory{getpid(), shared.file.number(), program_.id(), shared.inode, old.bytes});
}

Answer Ipc::serve(const Call<ImportMemory>& call) {
  const ExportedMemory& wanted = call.memory;
  if (wanted.program == program_.id())
    throw Refusal(Status::device_uninitialized, "a process cannot open its own cudaIpcMemHandle_t");
  for (auto& [address, known] : imported_) {
    if (known.inode != wanted.inode) continue;
    ++known.opened;
    return {address};
  }
  const std::string path = fmt::format("/proc/{}/fd/{}", wanted.server, wanted.file);
  std::error_code ignored;
  struct stat facts {};
  if (!std::filesystem::read_symlink(path, ignored).string().starts_with("/memfd:warpsim-ipc") ||
      stat(path.c_str(), &facts) != 0 || facts.st_ino != wanted.inode ||
      std::cmp_not_equal(facts.st_size, wanted.bytes)) {
    throw Refusal(Status::invalid_value, "a cudaIpcMemHandle_t is not of memory that a running process has exported");
  }
  // Allocating and freeing finds a range of addresses that nothing else will get.
  exec::DeviceMemory& memory = *pool_.device();
  const std::optional<Address> address = memory.allocate(wanted.bytes);
  require(address.has_value(), Status::memory_allocation);
  memory.free(*address);
  SharedFile& shared =
      imported_.try_emplace(*address, open(path.c_str(), O_RDWR | O_CLOEXEC), wanted.bytes).first->second;
  shared.opened = 1;
  memory.map(*address, shared.pages, "another process's memory");
  return {*address};
}

Answer Ipc::serve(const Call<CloseImport>& call) {
  const auto found = imported_.find(call.address);
  require(found != imported_.end());
  client_.synchronize();
  if (--found->second.opened > 0) return {};
  pool_.device()->free(call.address);
  imported_.erase(found);
  return {};
}

}  // namespace warpsim::cudart
