// D = A * B + C for one warp, as mma, wmma.mma and wgmma share it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "traces/exec/decoder.h"
#include "traces/exec/tensor/planes.h"
#include "traces/ptx/matrix_layout.h"

namespace warpsim::exec {

struct Fragment {
  ptx::Type type = ptx::Type::none;
  ptx::FragmentLayout layout;
  std::vector<Slot> slots;  // none if it comes from shared memory
};

// Binds the fragment to a vector operand, which may repeat its registers up to `padded` of them.
void bind_registers(Decoder& decoder, Fragment& fragment, std::size_t operand, bool written, unsigned padded = 0);

// Two of every four units of A are stored, and the metadata gives their places.
struct Sparsity {
  Slot metadata;
  unsigned selector = 0;  // which lanes of each four hold it
};

class Product {
 public:
  struct Form {
    Fragment a, b, c, d;
    std::optional<Sparsity> sparsity;
    bool negated = false;
    void (*multiply)(const PlaneProduct&, TileSums*) = multiply_with_widest_vectors;
  };

  // Takes .satfinite, .and.popc and .xor.popc, and refuses types that do not go together.
  Product(Decoder& decoder, Form form);

  [[nodiscard]] const Form& form() const { return form_; }
  // A factor that is not in registers is given as its tiles. Without `adds`, C counts as zero.
  void run(const Warp& warp, bool adds = true, const Tile* a_tiles = nullptr, const Tile* b_tiles = nullptr) const;

  // What the last step needs: it adds C to the sums, then writes D.
  struct Accumulation {
    const Form* form = nullptr;
    const unsigned* sums_of_tile = nullptr;
    float scale = 1, offset = 0;
    bool adds = true, saturates = false;
  };

 private:
  void unpack_sparse(const Warp& warp, const Tile& tile, unsigned index, Plane* planes) const;

  Form form_;
  unsigned depth_;
  Unpack unpack_a_ = nullptr, unpack_b_ = nullptr;
  void (*accumulate_)(const Warp&, const Accumulation&, TileSums*) = nullptr;
  std::vector<unsigned> a_planes_, b_planes_, sums_of_tile_;  // where each tile's planes or sums are
  Accumulation accumulation_;
};

// Operands `first` and the next, for a product whose A has this layout.
Sparsity decode_sparsity(Decoder& decoder, std::size_t first, const ptx::FragmentLayout& a);

}  // namespace warpsim::exec
