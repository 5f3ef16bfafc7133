// The driver loads this library through CUDA_INJECTION64_PATH, and CUPTI then reports each of the program's calls.
#include <cupti.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <mutex>

#include "tools/capture/calls.h"

namespace warpsim::capturing {
namespace {

struct Capture {
  // A launch or copy holds it from its start to its end, so that the card runs them in the order of their records.
  std::recursive_mutex mutex;
  Recorder recorder;
  std::map<CUpti_CallbackId, CallHandler> handlers;
  pid_t process = getpid();
  bool has_ended = false;
};

// It outlives the program's own static objects, which may still call the driver.
Capture& the_capture() {
  static auto* const capture = new Capture;
  return *capture;
}

thread_local bool is_capturing = false;  // so the calls that CUPTI reports are our own

// The program goes on without the capture. The script reads the reason.
void stop(const std::string& refusal) {
  Capture& capture = the_capture();
  const std::lock_guard lock(capture.mutex);
  if (std::exchange(capture.has_ended, true) || capture.process != getpid()) return;
  if (!refusal.empty()) std::ofstream(setting("WARPSIM_CAPTURE_NEW") + ".refused", std::ios::app) << refusal << '\n';
  try {
    capture.recorder.end(refusal);
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the capture then shows as cut short
  }
}

// While another stream builds a graph, the driver forbids most of our calls unless the thread is relaxed.
template <typename Action>
void act(const Action& action) {
  if (the_capture().has_ended) return;
  is_capturing = true;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  cuThreadExchangeStreamCaptureMode(&mode);
  try {
    action();
  } catch (const std::exception& refusal) {
    stop(refusal.what());
  }
  cuThreadExchangeStreamCaptureMode(&mode);
  is_capturing = false;
}

void on_call(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const std::string_view name = data.functionName;
  const Call call{name.substr(0, name.find('_')), data.functionParams, name.find("_pt") != std::string_view::npos};
  Capture& capture = the_capture();
  const std::lock_guard lock(capture.mutex);
  if (!capture.handlers.contains(id)) capture.handlers[id] = handler_for(call.name);
  const CallHandler handler = capture.handlers[id];
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (handler.before == nullptr) return;
    capture.mutex.lock();
    return act([&] { handler.before(capture.recorder, call); });
  }
  const bool succeeded = *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
  if (handler.after != nullptr && succeeded) act([&] { handler.after(capture.recorder, call); });
  if (handler.before == nullptr) return;
  act([&] { capture.recorder.finish(succeeded); });
  capture.mutex.unlock();
}

// The driver may hold its own locks here, so this makes no call of it.
void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const bool loads = id == CUPTI_CBID_RESOURCE_MODULE_LOADED;
  if (!loads && id != CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) return;
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  Code& code = the_capture().recorder.code;
  loads ? code.add_cubin(module.moduleId, {module.pCubin, module.cubinSize}) : code.remove_cubin(module.moduleId);
}

void on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  if (!is_capturing) on_call(id, *static_cast<const CUpti_CallbackData*>(data));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  CUpti_SubscriberHandle subscriber = nullptr;
  const bool listens = cuptiSubscribe(&subscriber, on_callback, nullptr) == CUPTI_SUCCESS &&
                       cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS &&
                       cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE) == CUPTI_SUCCESS;
  if (!listens) stop("CUPTI cannot be used; it serves one tool at a time, and must not be older than the driver");
  static_cast<void>(std::atexit([] { stop(""); }));
  return 1;
}

}  // namespace warpsim::capturing
