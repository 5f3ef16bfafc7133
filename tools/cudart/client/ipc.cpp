#include "tools/cudart/client/ipc.h"

#include <cuda_runtime_api.h>

#include <map>

namespace warpsim::cudart {
namespace {

constexpr std::string_view kEventHandleText = "an event of warpsim";

// Those that may be, and whether each is.
std::map<cudaEvent_t, bool>& exported_events() {
  static auto* const kEvents = new std::map<cudaEvent_t, bool>;
  return *kEvents;
}

}  // namespace

void allow_export(cudaEvent_t event) { exported_events()[event] = false; }

void finish_if_exported(cudaEvent_t event) {
  const auto found = exported_events().find(event);
  if (found != exported_events().end() && found->second) ask(AwaitEvent{number_of(event), false});
}

extern "C" {

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return api([&] {
    at(handle) = {};
    *handle = ask_for<cudaIpcMemHandle_t>(ExportMemory{number_of(pointer)});
  });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return api([&] {
    require(pointer != nullptr && flags <= cudaIpcMemLazyEnablePeerAccess);
    *pointer = pointer_to(ask(ImportMemory{from_bytes<ExportedMemory>(bytes_of(handle))}).value);
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return api([&] { ask(CloseImport{number_of(pointer)}); });
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  return api([&] {
    at(handle) = from_bytes<cudaIpcEventHandle_t>(bytes_of_text(kEventHandleText));
    require(exported_events().contains(event), cudaErrorInvalidResourceHandle);
    exported_events()[event] = true;
    finish_if_exported(event);
  });
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  return api([&] {
    require(std::string_view(handle.reserved, kEventHandleText.size()) == kEventHandleText);
    at(event) = pointer_to<cudaEvent_t>(ask(CreateEvent{false}).value);
    exported_events()[*event] = true;
  });
}
}

}  // namespace warpsim::cudart
