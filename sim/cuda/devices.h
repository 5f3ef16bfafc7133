// Which GPUs a program sees, and whose memory each of them may use.
#pragma once

#include <set>
#include <utility>

#include "sim/cuda/pool.h"

namespace warpsim::cudart {

// How many of a host's GPUs a value of CUDA_VISIBLE_DEVICES names: those before its first entry that is none.
unsigned count_visible(std::string_view list, unsigned gpus);

class Devices {
 public:
  Devices(Client& client, Pool& pool, Streams& streams)
      : client_(client), pool_(pool), streams_(streams), visible_(client.gpu_count()) {}

  Answer serve(const Call<ReadEnvironment>& call);
  Answer serve(const Call<MissGpu>& call) const;
  Answer serve(const Call<SetPeerAccess>& call);
  Answer serve(const Call<GrantPoolAccess>& call);

  // All are alike, so the program gets the first ones.
  [[nodiscard]] unsigned visible() const { return visible_; }
  [[nodiscard]] bool may_reach(unsigned gpu, Address address) const;
  void reset(unsigned gpu);

 private:
  using Access = std::set<std::pair<unsigned, unsigned>>;  // a GPU, and one whose memory it may use

  Client& client_;
  Pool& pool_;
  Streams& streams_;
  unsigned visible_;
  Access peers_, pools_;
};

}  // namespace warpsim::cudart
