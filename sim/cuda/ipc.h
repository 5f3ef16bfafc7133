// Device memory that several processes use. Exporting moves an allocation into a file, which the others then map.
#pragma once

#include <map>

#include "sim/cuda/pool.h"
#include "sim/cuda/process.h"

namespace warpsim::cudart {

class Ipc {
 public:
  Ipc(Client& client, Pool& pool, Program& program) : client_(client), pool_(pool), program_(program) {}

  Answer serve(const Call<ExportMemory>& call);
  Answer serve(const Call<ImportMemory>& call);
  Answer serve(const Call<CloseImport>& call);

 private:
  struct SharedFile {
    // Takes the descriptor.
    SharedFile(int descriptor, std::uint64_t bytes);
    SharedFile(const SharedFile&) = delete;
    SharedFile& operator=(const SharedFile&) = delete;
    ~SharedFile();

    Descriptor file;
    std::uint64_t inode = 0;
    std::span<std::byte> pages;
    unsigned opened = 0;
  };

  Client& client_;
  Pool& pool_;
  Program& program_;
  std::map<Address, SharedFile> exported_, imported_;
};

}  // namespace warpsim::cudart
