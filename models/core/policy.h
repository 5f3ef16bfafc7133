// Registries of pluggable policies. A policy is one file that derives from an interface and registers a name.
#pragma once

#include <any>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace warpsim {

struct PolicyInfo {
  std::string_view kind;  // the interface's kKind
  std::string_view name;
  std::string_view doc;
  std::any factory;
};

// In order of kind and name.
const std::vector<PolicyInfo>& declared_policies();
void declare_policy(PolicyInfo info);
std::vector<std::string> policy_names(std::string_view kind);
const PolicyInfo& find_policy(std::string_view kind, std::string_view name);

template <typename Interface>
using PolicyFactory = std::unique_ptr<Interface> (*)(const typename Interface::Setup&);

// Declare at namespace scope. `Policy` is built from a const Interface::Setup& if it has such a constructor.
template <typename Interface, typename Policy>
struct Register {
  Register(std::string_view name, std::string_view doc) {
    const PolicyFactory<Interface> factory = [](const typename Interface::Setup& setup) -> std::unique_ptr<Interface> {
      if constexpr (std::is_constructible_v<Policy, const typename Interface::Setup&>) {
        return std::make_unique<Policy>(setup);
      } else {
        return std::make_unique<Policy>();
      }
    };
    declare_policy({Interface::kKind, name, doc, factory});
  }
};

template <typename Interface>
std::unique_ptr<Interface> make_policy(std::string_view name, const typename Interface::Setup& setup) {
  return std::any_cast<PolicyFactory<Interface>>(find_policy(Interface::kKind, name).factory)(setup);
}

// For ParamSpec::choices.
template <typename Interface>
std::vector<std::string> names_of() {
  return policy_names(Interface::kKind);
}

}  // namespace warpsim
