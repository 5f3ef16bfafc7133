// A record's fields as bytes: numbers are varints, and a string or list starts with its length.
#pragma once

#include <limits>
#include <type_traits>
#include <utility>

#include "traces/formats/capture/records.h"
#include "traces/formats/recording/bytes.h"

namespace warpsim::wcap {

template <typename T>
concept HasFields = requires(T value) { value.fields(); };

template <typename T>
void encode(const T& value, std::string& out) {
  if constexpr (HasFields<T>) {
    std::apply([&](const auto&... fields) { (encode(fields, out), ...); }, value.fields());
  } else if constexpr (std::is_signed_v<T>) {
    formats::put_signed(out, value);
  } else if constexpr (std::is_scalar_v<T>) {
    formats::put_varint(out, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    formats::put_varint(out, value.size());
    out += value;
  } else {
    if constexpr (!std::is_same_v<T, Size3>) formats::put_varint(out, value.size());
    for (const auto& element : value) encode(element, out);
  }
}

// Throws formats::Malformed.
template <typename T>
void decode(formats::ByteReader& in, T& value) {
  constexpr std::uint64_t kLongestList = 1 << 22;
  if constexpr (HasFields<T>) {
    std::apply([&](auto&... fields) { (decode(in, fields), ...); }, value.fields());
  } else if constexpr (std::is_signed_v<T>) {
    value = static_cast<T>(in.signed_varint());
  } else if constexpr (std::is_scalar_v<T>) {
    const std::uint64_t number = in.varint();
    value = static_cast<T>(number);
    if (static_cast<std::uint64_t>(value) != number) formats::malformed("a number is too large");
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.bytes(in.varint());
  } else if constexpr (std::is_same_v<T, Size3>) {
    for (auto& element : value) decode(in, element);
  } else {
    const std::uint64_t count = in.varint();
    if (count > kLongestList) formats::malformed("a list is too long");
    for (value.clear(); value.size() < count;) decode(in, value.emplace_back());
  }
}

}  // namespace warpsim::wcap
