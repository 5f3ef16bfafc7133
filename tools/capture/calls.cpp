#include "tools/capture/calls.h"

#include <cupti.h>

#include <algorithm>

namespace warpsim::capturing {
namespace {

using MemoryKind = Allocations::Kind;

template <typename Pointer>
Address address_in(Pointer pointer) {
  if constexpr (std::is_pointer_v<Pointer>)
    return reinterpret_cast<Address>(pointer);
  else
    return pointer;
}

// Only the asynchronous forms of a call have a stream.
template <typename Arguments>
CUstream stream_in(const Call& call) {
  if constexpr (requires(Arguments given) { given.hStream; })
    return call.stream(call.as<Arguments>().hStream);
  else
    return call.stream();
}

template <typename Arguments>
void launch(Recorder& recorder, const Call& call) {
  const auto& given = call.as<Arguments>();
  CUstream stream = stream_in<Arguments>(call);
  if (!recorder.watches(stream)) return;
  CUDA_KERNEL_NODE_PARAMS kernel{given.f,         given.gridDimX,       given.gridDimY,
                                 given.gridDimZ,  given.blockDimX,      given.blockDimY,
                                 given.blockDimZ, given.sharedMemBytes, given.kernelParams};
  constexpr bool kIsPlain = requires { given.extra; };
  if constexpr (kIsPlain) kernel.extra = given.extra;
  Work work = kernel_work(kernel, {{window_of(stream)}});
  work.kernel.cooperative = !kIsPlain;
  recorder.begin_launch(stream, work);
}

void launch_with_attributes(Recorder& recorder, const Call& call) {
  const auto& given = call.as<cuLaunchKernelEx_params>();
  const CUlaunchConfig& config = *given.config;
  CUstream stream = call.stream(config.hStream);
  if (!recorder.watches(stream)) return;
  std::vector attributes{window_of(stream)};
  attributes.insert(attributes.end(), config.attrs, config.attrs + config.numAttrs);
  recorder.begin_launch(
      stream, kernel_work({given.f, config.gridDimX, config.gridDimY, config.gridDimZ, config.blockDimX,
                           config.blockDimY, config.blockDimZ, config.sharedMemBytes, given.kernelParams, given.extra},
                          attributes));
}

void launch_graph(Recorder& recorder, const Call& call) {
  const auto& [graph, stream] = call.as<cuGraphLaunch_params>();
  if (recorder.watches(call.stream(stream))) recorder.begin_graph(call.stream(stream), graph);
}

// Every linear copy starts with the same three arguments, and an asynchronous one has its stream after them.
template <bool kWaits>
void copy_bytes(Recorder& recorder, const Call& call) {
  using Arguments = std::conditional_t<kWaits, cuMemcpy_params, cuMemcpyAsync_params>;
  const auto& given = call.as<Arguments>();
  recorder.begin_copy(stream_in<Arguments>(call), copy_of(given.dst, given.src, given.ByteCount), kWaits);
}

template <typename Arguments>
void copy_rows(Recorder& recorder, const Call& call) {
  const std::optional<wcap::Transfer> transfer = copy_of(*call.as<Arguments>().pCopy);
  if (transfer) recorder.begin_copy(stream_in<Arguments>(call), *transfer, !call.name.ends_with("Async"));
}

template <typename Arguments>
void fill_bytes(Recorder& recorder, const Call& call) {
  const auto fill = [&](Address to, auto value, std::size_t width, std::size_t rows = 1, std::size_t pitch = 0) {
    recorder.begin_copy(stream_in<Arguments>(call), fill_of({to, pitch, value, sizeof value, width, rows}), false);
  };
  const auto& given = call.as<Arguments>();
  const auto value = [&] {
    if constexpr (requires { given.uc; })
      return given.uc;
    else if constexpr (requires { given.us; })
      return given.us;
    else
      return given.ui;
  }();
  if constexpr (requires { given.N; })
    fill(given.dstDevice, value, given.N);
  else
    fill(given.dstDevice, value, given.Width, given.Height, given.dstPitch);
}

// Each starts with where its address goes, and the size.
template <MemoryKind kKind>
void allocate(Recorder& recorder, const Call& call) {
  const auto& [address, bytes] = call.as<cuMemAlloc_v2_params>();
  recorder.allocations.add(*address, bytes, kKind);
}

void allocate_rows(Recorder& recorder, const Call& call) {
  const auto& given = call.as<cuMemAllocPitch_v2_params>();
  recorder.allocations.add(*given.dptr, *given.pPitch * given.Height, MemoryKind::device);
}

void register_memory(Recorder& recorder, const Call& call) {
  const auto& given = call.as<cuMemHostRegister_v2_params>();
  recorder.allocations.add(address_in(given.p), given.bytesize, MemoryKind::shared_with_host);
}

void free_memory(Recorder& recorder, const Call& call) {
  recorder.allocations.remove(call.as<cuMemFree_v2_params>().dptr);
}

void map_memory(Recorder& recorder, const Call& call) {
  const auto& given = call.as<cuMemMap_params>();
  recorder.allocations.map(given.ptr, given.size, given.handle);
}

void unmap_memory(Recorder& recorder, const Call& call) {
  recorder.allocations.unmap(call.as<cuMemUnmap_params>().ptr, call.as<cuMemUnmap_params>().size);
}

void name_module(Recorder& recorder, const Call& call) {
  recorder.code.name_latest(*call.as<cuModuleLoad_params>().module);
}

void instantiate_graph(Recorder& recorder, const Call& call) {
  const auto& given = call.as<cuGraphInstantiateWithFlags_params>();
  recorder.graphs[*given.phGraphExec] = read_graph(given.hGraph);
}

void update_graph(Recorder& recorder, const Call& call) {
  const auto& given = call.as<cuGraphExecUpdate_v2_params>();
  recorder.graphs[given.hGraphExec] = read_graph(given.hGraph);
}

void update_kernel_node(Recorder& recorder, const Call& call) {
  const auto& given = call.as<cuGraphExecKernelNodeSetParams_v2_params>();
  replace_kernel(recorder.graphs[given.hGraphExec], given.hNode, *given.nodeParams);
}

void update_other_node(Recorder& recorder, const Call& call) {
  recorder.graphs[call.as<cuGraphExecDestroy_params>().hGraphExec].refusal =
      "a graph was changed by " + std::string(call.name);
}

void destroy_graph(Recorder& recorder, const Call& call) {
  recorder.graphs.erase(call.as<cuGraphExecDestroy_params>().hGraphExec);
}

void record_event(Recorder& recorder, const Call& call) {
  const auto& [event, stream] = call.as<cuEventRecord_params>();
  recorder.use_event(call.stream(stream), event, false);
}

void await_event(Recorder& recorder, const Call& call) {
  const auto& given = call.as<cuStreamWaitEvent_params>();
  recorder.use_event(call.stream(given.hStream), given.hEvent, true);
}

// A query that succeeds orders the host after the work, as a wait does.
void wait_for_event(Recorder& recorder, const Call& call) {
  recorder.note_host_wait(wcap::Scope::event, address_in(call.as<cuEventSynchronize_params>().hEvent));
}

void wait_for_stream(Recorder& recorder, const Call& call) {
  if (recorder.writer.is_open())
    recorder.note_host_wait(wcap::Scope::stream, describe(stream_in<cuStreamSynchronize_params>(call)).id);
}

void wait_for_device(Recorder& recorder, const Call& /*call*/) { recorder.note_host_wait(wcap::Scope::device, 0); }

template <bool kIsOn>
void set_profiling(Recorder& recorder, const Call& /*call*/) {
  recorder.choice.set_profiling(kIsOn);
}

void make_texture(Recorder& recorder, const Call& /*call*/) { recorder.code.note_textures(); }
void change_memory(Recorder& recorder, const Call& call) { recorder.skip_call(std::string(call.name)); }

void share_memory(Recorder& recorder, const Call& call) {
  recorder.refuse_later_launches("the program shares memory with another process or device (IPC): it called " +
                                 std::string(call.name));
}

void launch_otherwise(Recorder& recorder, const Call& call) {
  recorder.refuse_later_launches("the program launches kernels with " + std::string(call.name));
}

struct CallRule {
  std::string_view names;  // with spaces between them; one that ends in * stands for all that start so
  CallHandler handler;
};

// The first rule that fits counts.
// clang-format off
const auto kCallRules = std::to_array<CallRule>({
    {"cuLaunchKernel", {launch<cuLaunchKernel_params>}},
    {"cuLaunchCooperativeKernel", {launch<cuLaunchCooperativeKernel_params>}},
    {"cuLaunchKernelEx", {launch_with_attributes}},
    {"cuGraphLaunch", {launch_graph}},
    {"cuLaunch cuLaunchGrid* cuLaunchCooperativeKernelMultiDevice", {.after = launch_otherwise}},

    {"cuMemcpy cuMemcpyHtoD cuMemcpyDtoH cuMemcpyDtoD", {copy_bytes<true>}},
    {"cuMemcpyAsync cuMemcpyHtoDAsync cuMemcpyDtoHAsync cuMemcpyDtoDAsync", {copy_bytes<false>}},
    {"cuMemcpy2D cuMemcpy2DUnaligned", {copy_rows<cuMemcpy2D_v2_params>}},
    {"cuMemcpy2DAsync", {copy_rows<cuMemcpy2DAsync_v2_params>}},
    {"cuMemsetD8", {fill_bytes<cuMemsetD8_v2_params>}}, {"cuMemsetD8Async", {fill_bytes<cuMemsetD8Async_params>}},
    {"cuMemsetD16", {fill_bytes<cuMemsetD16_v2_params>}}, {"cuMemsetD16Async", {fill_bytes<cuMemsetD16Async_params>}},
    {"cuMemsetD32", {fill_bytes<cuMemsetD32_v2_params>}}, {"cuMemsetD32Async", {fill_bytes<cuMemsetD32Async_params>}},
    {"cuMemsetD2D8", {fill_bytes<cuMemsetD2D8_v2_params>}}, {"cuMemsetD2D8Async", {fill_bytes<cuMemsetD2D8Async_params>}},
    {"cuMemcpy* cuMemset* cuStreamWriteValue* cuStreamBatchMemOp", {.after = change_memory}},

    {"cuMemAlloc cuMemAllocAsync cuMemAllocFromPoolAsync", {.after = allocate<MemoryKind::device>}},
    {"cuMemAllocHost cuMemHostAlloc cuMemAllocManaged", {.after = allocate<MemoryKind::shared_with_host>}},
    {"cuMemAddressReserve", {.after = allocate<MemoryKind::reserved>}},
    {"cuMemAllocPitch", {.after = allocate_rows}},
    {"cuMemHostRegister", {.after = register_memory}},
    {"cuMemFree cuMemFreeAsync cuMemFreeHost cuMemHostUnregister cuMemAddressFree", {.after = free_memory}},
    {"cuMemMap", {.after = map_memory}},
    {"cuMemUnmap", {.after = unmap_memory}},
    {"cuIpcOpenMemHandle cuMemImportFromShareableHandle cuMemPoolImportPointer cuMulticastCreate "
     "cuImportExternalMemory cuGraphicsMapResources", {.after = share_memory}},
    {"cuTexObjectCreate cuSurfObjectCreate", {.after = make_texture}},
    {"cuModuleLoad*", {.after = name_module}},

    {"cuGraphInstantiate*", {.after = instantiate_graph}},
    {"cuGraphExecUpdate", {.after = update_graph}},
    {"cuGraphExecKernelNodeSetParams", {.after = update_kernel_node}},
    {"cuGraphExecDestroy", {.after = destroy_graph}},
    {"cuGraphExecGet*", {}},
    {"cuGraphExec* cuGraphNodeSetEnabled", {.after = update_other_node}},

    {"cuEventRecord*", {.after = record_event}},
    {"cuStreamWaitEvent", {.after = await_event}},
    {"cuEventSynchronize cuEventQuery", {.after = wait_for_event}},
    {"cuStreamSynchronize cuStreamQuery", {.after = wait_for_stream}},
    {"cuCtxSynchronize", {.after = wait_for_device}},
    {"cuProfilerStart", {.after = set_profiling<true>}},
    {"cuProfilerStop", {.after = set_profiling<false>}},
});
// clang-format on

bool names_call(std::string_view names, std::string_view call) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    if (name.ends_with('*') ? call.starts_with(name.substr(0, name.size() - 1)) : call == name) return true;
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  return false;
}

}  // namespace

CallHandler handler_for(std::string_view name) {
  const auto* const rule =
      std::ranges::find_if(kCallRules, [name](const CallRule& one) { return names_call(one.names, name); });
  return rule == kCallRules.end() ? CallHandler{} : rule->handler;
}

}  // namespace warpsim::capturing
