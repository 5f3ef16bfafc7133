// Serves one program's runtime calls on a client of the session, and keeps its errors.
#pragma once

#include <exception>
#include <set>
#include <string>

#include "sim/cuda/address_ranges.h"
#include "sim/cuda/background.h"
#include "sim/cuda/copies.h"
#include "sim/cuda/devices.h"
#include "sim/cuda/ipc.h"
#include "sim/cuda/kernels.h"
#include "sim/cuda/refused_launches.h"
#include "traces/base/error.h"

namespace warpsim::cudart {

class Server {
 public:
  Server(Client& client, std::string name, Program program, int shared_file);

  // Until the program has gone and its work is done. Throws only what is not about the program, such as an interrupt.
  void serve();
  // The first KernelFault or InputError that the program met, which it was told of by an error code.
  void throw_first_problem() const;
  // Nothing unless it said goodbye.
  [[nodiscard]] std::optional<int> exit_status() const { return exit_status_; }
  [[nodiscard]] const RefusedLaunches& refused_launches() const { return refused_; }

 private:
  bool next_request(Message& request);
  template <typename Work>
  Status guarded(Work&& work);
  Status after_fault(const KernelFault& fault);
  void keep_problem(std::string_view message);
  void warn_once(const std::string& message);

  Answer dispatch(const Message& request);
  template <typename Request>
  Answer route(const Message& request);

  Answer launch_graph(const Call<LaunchGraph>& call);
  Answer serve(const Call<Describe>& call);
  Answer serve(const Call<ResetDevice>& call);
  Answer serve(const Call<Goodbye>& call);
  static Answer serve(const Call<Unsupported>& call);
  Answer serve(const Call<NoteQuery>& call);
  Answer serve(const Call<Warn>& call);

  Client& client_;
  Program program_;
  Graphs graphs_;
  Streams streams_;
  Pool pool_;
  Memory memory_;
  AddressRanges ranges_;
  Copies copies_;
  Modules modules_;
  RefusedLaunches refused_;
  Kernels kernels_;
  Devices devices_{client_, pool_, streams_};
  Ipc ipc_{client_, pool_, program_};
  Background background_{client_, program_, memory_};

  std::optional<int> exit_status_;
  std::array<Status, kMaxGpus> sticky_{};  // after a fault, every call on that GPU fails until it is reset
  std::exception_ptr first_problem_;
  std::set<std::string> said_;
};

}  // namespace warpsim::cudart
