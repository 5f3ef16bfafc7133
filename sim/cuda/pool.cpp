#include "sim/cuda/pool.h"

#include <algorithm>

namespace warpsim::cudart {

Pool::Block::~Block() {
  space->memory->free(address);
  space->blocks.erase(address);
}

Pool::Pool(Client& client, Streams& streams, Graphs& graphs)
    : client_(client),
      streams_(streams),
      graphs_(graphs),
      free_bytes_(client.gpu_count(), client.limits().memory_bytes) {}

Pool::BlockPtr Pool::new_block(std::uint64_t bytes, unsigned gpu) {
  const std::optional<Address> address = device()->allocate(bytes);
  if (!address) throw Refusal(Status::memory_allocation, "this host has no room for the program's device memory");
  BlockPtr block(new Block{space_, *address, bytes, gpu});
  space_->blocks[*address] = block;
  return block;
}

Pool::BlockPtr Pool::block_at(Address address) const {
  const auto found = space_->blocks.find(address);
  return found == space_->blocks.end() ? nullptr : found->second.lock();
}

std::optional<unsigned> Pool::gpu_of(Address address) const {
  const exec::Allocation* allocation = device()->find(address);
  const BlockPtr block = allocation == nullptr ? nullptr : block_at(allocation->base);
  return block ? std::optional(block->gpu) : std::nullopt;
}

Answer Pool::serve(const Call<Allocate>& call) {
  if (call.bytes == 0) return {};
  require(call.bytes <= free_bytes_[call.gpu], Status::memory_allocation);
  const BlockPtr block = new_block(call.bytes, call.gpu);
  require(device()->write(block->address, call.payload));
  free_bytes_[call.gpu] -= call.bytes;
  live_[block->address] = block;
  return {block->address};
}

void Pool::release(Address address) {
  const BlockPtr block = live_.extract(address).mapped();
  free_bytes_[block->gpu] += block->bytes;
  if (block->of_graph) MemoryNode{block, true}();
}

void Pool::free(Address address) {
  require(live_.contains(address));
  client_.synchronize_gpu(live_[address]->gpu);
  release(address);
}

void Pool::reset(unsigned gpu) {
  std::erase_if(live_, [&](const auto& entry) { return entry.second->gpu == gpu; });
  std::erase_if(pending_, [&](const auto& entry) { return entry.second.block->gpu == gpu; });
  free_bytes_[gpu] = client_.limits().memory_bytes;
}

Answer Pool::serve(const Call<FreeMemory>& call) { return {free_bytes_[call.gpu]}; }

std::uint64_t Pool::available(unsigned gpu) const {
  std::uint64_t bytes = free_bytes_[gpu];
  for (const auto& [number, pending] : pending_) bytes += pending.block->gpu == gpu ? pending.bytes : 0;
  return bytes;
}

// The very block that the stream will free, so that the caches see the same addresses again, as on a card.
Pool::BlockPtr Pool::reuse(std::uint64_t bytes, unsigned gpu, StreamId stream) {
  const auto found = std::ranges::find_if(pending_, [&](const auto& entry) {
    const PendingFree& pending = entry.second;
    const Block& block = *pending.block;
    return pending.stream == stream && pending.bytes == bytes && block.bytes == bytes && block.gpu == gpu &&
           !block.of_graph;
  });
  if (found == pending_.end()) return nullptr;
  spare_events_.push_back(found->second.reached);
  return pending_.extract(found).mapped().block;
}

// Takes what the stream itself will free, then what is free, and last what other streams will free, which it must
// then wait for. That many bytes must be available.
void Pool::claim(std::uint64_t bytes, unsigned gpu, StreamId stream) {
  const auto take_from = [&](std::uint64_t& source) {
    const std::uint64_t taken = std::min(bytes, source);
    source -= taken;
    bytes -= taken;
    return taken > 0;
  };
  for (auto& [number, pending] : pending_) {
    if (pending.block->gpu == gpu && pending.stream == stream) take_from(pending.bytes);
  }
  take_from(free_bytes_[gpu]);
  std::vector<EventId> awaited;
  for (auto& [number, pending] : pending_) {
    if (pending.block->gpu == gpu && take_from(pending.bytes)) awaited.push_back(pending.reached);
  }
  if (!awaited.empty()) client_.note_machine_query("how much memory is free");
  for (const EventId event : awaited) client_.enqueue(stream, WaitCommand{event});
}

Answer Pool::serve(const Call<AllocateInStream>& call) {
  const Target target{.stream = call.stream, .graph = call.graph};
  const StreamId stream = call.graph != 0 ? 0 : streams_.open(call.stream, call.gpu);
  const unsigned gpu = call.pool_gpu < 0 ? streams_.gpu_of(target, call.gpu) : static_cast<unsigned>(call.pool_gpu);
  require(gpu < client_.gpu_count());
  if (call.bytes == 0) return {};
  if (streams_.goes_to_graph(target, call.gpu)) {
    require(call.bytes <= client_.limits().memory_bytes, Status::memory_allocation);
    const BlockPtr block = new_block(call.bytes, gpu);
    block->of_graph = true;
    return Answer::list(std::vector{streams_.submit(target, call.gpu, HostCommand{MemoryNode{block}})}, block->address);
  }
  BlockPtr block = reuse(call.bytes, gpu, stream);
  if (!block) {
    require(call.bytes <= available(gpu), Status::memory_allocation);
    block = new_block(call.bytes, gpu);
    claim(call.bytes, gpu, stream);
  }
  live_[block->address] = block;
  return {block->address};
}

void Pool::free_in_order(const BlockPtr& block, StreamId stream) {
  if (spare_events_.empty()) spare_events_.push_back(client_.create_event());
  const EventId reached = spare_events_.back();
  spare_events_.pop_back();
  const std::uint64_t number = frees_++;
  pending_[number] = {block, block->bytes, stream, reached};
  live_.erase(block->address);
  client_.enqueue(stream, HostCommand{[this, number] { finish_free(number); }});
  client_.enqueue(stream, RecordCommand{reached, RecordKind::marker});
}

void Pool::finish_free(std::uint64_t number) {
  const auto entry = pending_.extract(number);
  if (entry.empty()) return;  // a later allocation has the block
  const PendingFree& pending = entry.mapped();
  free_bytes_[pending.block->gpu] += pending.bytes;
  spare_events_.push_back(pending.reached);
  if (pending.block->of_graph) MemoryNode{pending.block, true}();
}

Answer Pool::serve(const Call<FreeInStream>& call) {
  if (call.address == 0) return {};
  const Target target{.stream = call.stream, .graph = call.graph};
  const StreamId stream = call.graph != 0 ? 0 : streams_.open(call.stream, call.gpu);
  const BlockPtr block = block_at(call.address);
  if (!streams_.goes_to_graph(target, call.gpu)) {
    require(live_.contains(call.address));
    free_in_order(block, stream);
  } else if (block && block->of_graph) {
    return {streams_.submit(target, call.gpu, HostCommand{MemoryNode{block, true}})};
  } else {
    throw Refusal(Status::invalid_value, "a graph can free only memory that a graph allocates");
  }
  return {};
}

}  // namespace warpsim::cudart
