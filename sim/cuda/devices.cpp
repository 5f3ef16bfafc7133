#include "sim/cuda/devices.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

namespace warpsim::cudart {

unsigned count_visible(std::string_view list, unsigned gpus) {
  std::set<std::string> named;
  std::istringstream entries{std::string(list)};
  for (std::string entry; named.size() < gpus && std::getline(entries >> std::ws, entry, ',');) {
    unsigned number = gpus;
    std::from_chars(entry.data(), entry.data() + entry.size(), number);
    const bool is_uuid = entry.starts_with("GPU-");
    if ((!is_uuid && number >= gpus) || !named.insert(is_uuid ? entry : std::to_string(number)).second) break;
  }
  return static_cast<unsigned>(named.size());
}

Answer Devices::serve(const Call<ReadEnvironment>& call) {
  streams_.set_blocking_launches(call.blocking_launches);
  if (call.lists_devices) visible_ = count_visible(call.text(), client_.gpu_count());
  if (visible_ > 0) return {};
  client_.warn(
      fmt::format("CUDA_VISIBLE_DEVICES='{}' names none of the {} simulated GPUs, so the program finds no GPU; unset "
                  "it to give it one",
                  call.text(), client_.gpu_count()));
  return {};
}

Answer Devices::serve(const Call<MissGpu>& call) const {
  throw Refusal(
      Status::invalid_device,
      visible_ < client_.gpu_count()
          ? fmt::format("the program chose GPU {}, and CUDA_VISIBLE_DEVICES shows it {}", call.wanted, visible_)
          : fmt::format("the program chose GPU {}, and the host has {}; --set host.gpus=N gives it up to {}",
                        call.wanted, visible_, kMaxGpus));
}

Answer Devices::serve(const Call<SetPeerAccess>& call) {
  const auto peer = static_cast<unsigned>(call.peer);
  require(peer < visible_ && peer != call.gpu, Status::invalid_device);
  if (call.enabled) {
    require(peers_.emplace(call.gpu, peer).second, Status::peer_access_already_enabled);
  } else {
    require(peers_.contains({call.gpu, peer}), Status::peer_access_not_enabled);
    client_.synchronize_gpu(call.gpu);  // kernels that were launched before still have it
    peers_.erase({call.gpu, peer});
  }
  return {};
}

Answer Devices::serve(const Call<GrantPoolAccess>& call) {
  const std::pair access(static_cast<unsigned>(call.user), static_cast<unsigned>(call.owner));
  if (call.enabled) {
    pools_.insert(access);
  } else {
    client_.synchronize_gpu(access.first);
    pools_.erase(access);
  }
  return {};
}

bool Devices::may_reach(unsigned gpu, Address address) const {
  const unsigned owner = pool_.gpu_of(address).value_or(gpu);
  return owner == gpu || peers_.contains({gpu, owner}) || pools_.contains({gpu, owner});
}

void Devices::reset(unsigned gpu) {
  std::erase_if(peers_, [&](const auto& access) { return access.first == gpu || access.second == gpu; });
}

}  // namespace warpsim::cudart
