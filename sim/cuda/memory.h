// The memory that a program shares with warpsim: pinned, managed and registered. It is in one address space with the
// memory of all GPUs, as unified addressing has it.
#pragma once

#include <map>
#include <memory>

#include "sim/cuda/pool.h"

namespace warpsim::cudart {

class Memory {
 public:
  // Both processes map `shared_file`.
  Memory(Client& client, Pool& pool, int shared_file) : client_(client), pool_(pool), shared_file_(shared_file) {}

  Answer serve(const Call<ReserveShared>& call);
  Answer serve(const Call<AttachShared>& call);
  Answer serve(const Call<Free>& call);
  Answer serve(const Call<RegisterHost>& call);
  Answer serve(const Call<ShareRegistered>& call);
  Answer serve(const Call<ShareFile>& call);
  Answer serve(const Call<UnregisterHost>& call);
  Answer serve(const Call<DescribePointer>& call);

  [[nodiscard]] const std::shared_ptr<exec::DeviceMemory>& device() const { return pool_.device(); }
  // `gpu` is the answer for what belongs to none in particular, such as a module's variable.
  [[nodiscard]] PointerFacts describe(Address address, unsigned gpu) const;
  // Whether the program has any memory that both it and a GPU can use, and whether it registered some of that.
  [[nodiscard]] bool is_shared() const { return !blocks_.empty(); }
  [[nodiscard]] bool has_registered() const { return registered_ > 0; }
  // What a reset of the GPU ends.
  [[nodiscard]] std::vector<SharedBlock> blocks_of(unsigned gpu) const;

 private:
  struct Unmap {
    std::uint64_t bytes;
    void operator()(std::byte* pages) const;
  };
  struct Block {
    std::uint64_t bytes = 0;
    PointerFacts facts{};
    std::unique_ptr<std::byte, Unmap> pages{nullptr, {0}};  // of shared memory
    std::uint64_t file_offset = 0;
    bool registered = false;
  };

  void attach(Address address, Block& block, std::uint64_t offset, const char* name);

  Client& client_;
  Pool& pool_;
  int shared_file_;
  std::uint64_t shared_bytes_ = 0;
  std::size_t registered_ = 0;
  std::map<Address, Block> blocks_;
};

}  // namespace warpsim::cudart
