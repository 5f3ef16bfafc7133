#include "tools/cudart/client/access_windows.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "tools/cudart/client/device.h"

namespace warpsim::cudart {
namespace {

struct Windows {
  std::map<Handle, cudaAccessPolicyWindow> of_stream;
  std::map<std::pair<Handle, cudaStreamAttrID>, cudaStreamAttrValue> hints;  // the other attributes of streams
  bool resets = false;
};

Windows& windows() {
  static auto* const kWindows = new Windows;  // static destructors may launch too
  return *kWindows;
}

Eviction eviction_for(cudaAccessProperty property) {
  if (property == cudaAccessPropertyPersisting) return Eviction::last;
  return property == cudaAccessPropertyStreaming ? Eviction::first : Eviction::normal;
}

cudaAccessPolicyWindow& window_of(cudaStream_t stream) {
  ask(DescribeStream{stream_handle(stream)});
  return windows().of_stream[stream_handle(stream)];
}

// How the host waits, and which fences wait for which writes, change nothing here.
constexpr std::array kStreamHints{cudaStreamAttributeSynchronizationPolicy, cudaStreamAttributeMemSyncDomainMap,
                                  cudaStreamAttributeMemSyncDomain};

cudaStreamAttrValue& hint_of(cudaStream_t stream, cudaStreamAttrID attribute) {
  require(std::ranges::find(kStreamHints, attribute) != kStreamHints.end());
  ask(DescribeStream{stream_handle(stream)});
  const auto [entry, is_new] = windows().hints.try_emplace({stream_handle(stream), attribute});
  if (is_new && attribute == cudaStreamAttributeSynchronizationPolicy) entry->second.syncPolicy = cudaSyncPolicyAuto;
  return entry->second;
}

int priority_of(cudaStream_t stream) { return ask_for<StreamFacts>(DescribeStream{stream_handle(stream)}).priority; }

}  // namespace

AccessWindow window_from(const cudaAccessPolicyWindow& given) {
  const auto largest = static_cast<std::size_t>(device_attribute(cudaDevAttrMaxAccessPolicyWindowSize, 0));
  require(given.num_bytes <= largest && given.hitRatio >= 0 && given.hitRatio <= 1 &&
          given.missProp != cudaAccessPropertyPersisting);
  return {number_of(given.base_ptr), given.num_bytes, static_cast<std::uint32_t>(std::lround(100 * given.hitRatio)),
          eviction_for(given.hitProp), eviction_for(given.missProp)};
}

L2Persistence take_persistence(cudaStream_t stream) {
  const auto found = windows().of_stream.find(stream_handle(stream));
  return {.window = found != windows().of_stream.end() ? window_from(found->second) : AccessWindow{},
          .resets = std::exchange(windows().resets, false)};
}

extern "C" {

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue* value) {
  return api([&] {
    require(value != nullptr);
    if (attribute == cudaStreamAttributeAccessPolicyWindow) {
      window_from(value->accessPolicyWindow);
      window_of(stream) = value->accessPolicyWindow;
    } else if (attribute == cudaStreamAttributePriority) {
      ask(SetPriority{stream_handle(stream), value->priority});
    } else {
      hint_of(stream, attribute) = *value;
    }
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, cudaStreamAttrValue* value) {
  return api([&] {
    if (attribute == cudaStreamAttributeAccessPolicyWindow) {
      at(value).accessPolicyWindow = window_of(stream);
    } else if (attribute == cudaStreamAttributePriority) {
      at(value).priority = priority_of(stream);
    } else {
      at(value) = hint_of(stream, attribute);
    }
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return api([&] {
    window_of(to) = window_of(from);
    for (const cudaStreamAttrID attribute : kStreamHints) hint_of(to, attribute) = hint_of(from, attribute);
    ask(SetPriority{stream_handle(to), priority_of(from)});
  });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return api([&] { windows().resets = true; });
}

}  // extern "C"

}  // namespace warpsim::cudart
