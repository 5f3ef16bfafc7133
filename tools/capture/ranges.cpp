// NVTX loads this library through NVTX_INJECTION64_PATH, and lets it fill in the functions that it wants to hear of.
#include "tools/capture/ranges.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cwchar>
#include <mutex>
#include <set>
#include <thread>

namespace warpsim::capturing {
namespace {

struct Range {
  std::string name;
  std::thread::id thread;  // none for one that is started and ended by its id
  nvtxRangeId_t id = 0;
};

struct RangeList {
  std::mutex mutex;
  std::vector<Range> open;
  std::set<std::string> registered;
  nvtxRangeId_t started = 0;
};

// It outlives the program's own static objects, which may still use ranges.
RangeList& range_list() {
  static auto* const list = new RangeList;
  return *list;
}

std::string range_name(const char* text) { return text == nullptr ? "" : text; }

std::string range_name(const wchar_t* text) {
  std::string name;
  for (; text != nullptr && *text != 0; ++text) name += *text < 0x80 ? static_cast<char>(*text) : '?';
  return name;
}

// A registered string's handle is its text.
std::string range_name(const nvtxEventAttributes_t* event) {
  if (event == nullptr || event->messageType == NVTX_MESSAGE_UNKNOWN) return "";
  return event->messageType == NVTX_MESSAGE_TYPE_UNICODE ? range_name(event->message.unicode)
                                                         : range_name(event->message.ascii);
}

const char* register_string(nvtxDomainHandle_t /*domain*/, const char* text) {
  const std::lock_guard lock(range_list().mutex);
  return range_list().registered.insert(range_name(text)).first->c_str();
}

nvtxRangeId_t open_range(std::string name, std::thread::id thread) {
  RangeList& list = range_list();
  const std::lock_guard lock(list.mutex);
  list.open.push_back({std::move(name), thread, ++list.started});
  return list.started;
}

template <typename Matches>
void close_range(const Matches& matches) {
  RangeList& list = range_list();
  const std::lock_guard lock(list.mutex);
  const auto found = std::find_if(list.open.rbegin(), list.open.rend(), matches);
  if (found != list.open.rend()) list.open.erase(std::prev(found.base()));
}

// Each comes in two forms: with a domain before its arguments, and without.
template <typename Name, typename... Domain>
int push_range(Domain... /*domain*/, Name name) {
  open_range(range_name(name), std::this_thread::get_id());
  return 0;
}

template <typename... Domain>
int pop_range(Domain... /*domain*/) {
  close_range([](const Range& range) { return range.thread == std::this_thread::get_id(); });
  return 0;
}

template <typename Name, typename... Domain>
nvtxRangeId_t start_range(Domain... /*domain*/, Name name) {
  return open_range(range_name(name), {});
}

template <typename... Domain>
void end_range(Domain... /*domain*/, nvtxRangeId_t id) {
  close_range([id](const Range& range) { return range.id == id; });
}

void install_range_functions(const NvtxExportTableCallbacks& callbacks) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  const auto set = [&]<typename Result, typename... Arguments>(unsigned id, Result (*function)(Arguments...)) {
    if (id < size) *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  };
  using Event = const nvtxEventAttributes_t*;
  callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  set(NVTX_CBID_CORE_RangePushA, push_range<const char*>);
  set(NVTX_CBID_CORE_RangePushW, push_range<const wchar_t*>);
  set(NVTX_CBID_CORE_RangePushEx, push_range<Event>);
  set(NVTX_CBID_CORE_RangePop, pop_range<>);
  set(NVTX_CBID_CORE_RangeStartA, start_range<const char*>);
  set(NVTX_CBID_CORE_RangeStartW, start_range<const wchar_t*>);
  set(NVTX_CBID_CORE_RangeStartEx, start_range<Event>);
  set(NVTX_CBID_CORE_RangeEnd, end_range<>);
  size = 0;
  callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  set(NVTX_CBID_CORE2_DomainRangePushEx, push_range<Event, nvtxDomainHandle_t>);
  set(NVTX_CBID_CORE2_DomainRangePop, pop_range<nvtxDomainHandle_t>);
  set(NVTX_CBID_CORE2_DomainRangeStartEx, start_range<Event, nvtxDomainHandle_t>);
  set(NVTX_CBID_CORE2_DomainRangeEnd, end_range<nvtxDomainHandle_t>);
  set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string);
}

}  // namespace

std::vector<std::string> open_ranges() {
  const std::lock_guard lock(range_list().mutex);
  std::vector<std::string> names;
  for (const Range& range : range_list().open) names.push_back(range.name);
  return names;
}

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t table_of) {
  const auto* const callbacks = static_cast<const NvtxExportTableCallbacks*>(table_of(NVTX_ETID_CALLBACKS));
  if (callbacks != nullptr) install_range_functions(*callbacks);
  return callbacks != nullptr ? 1 : 0;
}

}  // namespace warpsim::capturing
