// Stands in for the driver and CUPTI, so that the capturing side runs with no card. Device memory is the host's.
#pragma once

#include <cupti.h>

#include <functional>
#include <string>

namespace warpsim::mock {

// The only kernel has the parameters of saxpy.
extern std::string kernel_name;
extern CUdevice current_device;

void load_module(const std::string& cubin);
// Reports a driver call to the subscriber, before and after `effect`.
void call(
    CUpti_CallbackId id, const char* name, const void* arguments, const std::function<void()>& effect = [] {});

}  // namespace warpsim::mock
