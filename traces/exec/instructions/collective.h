// The layout that instructions with a member mask share, so that lanes at different ones can execute them together.
// `mode` is the Width of the value.
#pragma once

namespace warpsim::exec {

inline constexpr unsigned kResultSlot = 0;
inline constexpr unsigned kPredicateResultSlot = 1;
inline constexpr unsigned kValueSlot = 2;
inline constexpr unsigned kMembersSlot = 3;
inline constexpr unsigned kSourceLaneSlot = 4;  // of a shuffle
inline constexpr unsigned kSegmentsSlot = 5;    // of a shuffle

}  // namespace warpsim::exec
