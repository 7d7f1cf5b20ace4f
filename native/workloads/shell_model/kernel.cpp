// Each site of allocation is a function that is not inlined, so that it has its name in a profile.

#include "shell_model/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "headrace/memory/small_vector.hpp"

namespace headrace::detail::shell {

constexpr std::size_t kFixedBufferLength = 1024;
constexpr std::size_t kInlineRoom = 16;
constexpr std::uint32_t kHistoryFactor = 2654435761;
constexpr std::uint32_t kPathStride = 1640531527;

static_assert(kMostElements * kMostElements <= kFixedBufferLength);
static_assert(kMostShells <= kInlineRoom, "a small vector's own allocations would not be counted");
static_assert(sizeof(Rme) > 32 && sizeof(Rme) <= 64, "the thesis has RME objects in this bin");

using Step = Calculator::Step;

std::size_t hash_combine(const WignerKey& key) noexcept {
  std::array<std::uint32_t, 5> words{};
  std::memcpy(words.data(), key.data(), key.size());
  std::size_t hash = 0;
  for (const std::size_t word : words) hash ^= word + 0x9e3779b9 + (hash << 6) + (hash >> 2);
  return hash;
}

[[gnu::noinline]] double calculate_coefficient(const WignerKey& key) {
  double sum = 0;
  for (std::size_t place = 0; place < key.size(); ++place) {
    sum += std::sqrt((key[place] + 1.0) / static_cast<double>(place + 1));
  }
  return sum / static_cast<double>(key.size());
}

[[gnu::noinline]] double look_up_coefficient(Model& model, const WignerKey& key) {
  if (const double* cached = model.coefficients.find(key)) return *cached;
  const auto [status, stored] = model.coefficients.insert(key, calculate_coefficient(key));
  if (status == InsertStatus::full) throw std::logic_error("the table of coefficients is full");
  return *stored;
}

/// The five hot vectors. Each is sized once, which is the best that a `std::vector` can do.
template <class MakeVector>
void plan_steps(Calculator& calculator, const State& bra, const State& ket, MakeVector vector_of) {
  const std::size_t shells = std::max(bra.shell_count, ket.shell_count);
  const Tensor& tensor = calculator.tensor;
  auto bra_occupations = vector_of(shells);
  auto bra_labels = vector_of(shells);
  auto ket_occupations = vector_of(shells);
  auto ket_labels = vector_of(shells);
  auto active_shells = vector_of(tensor.part_count);
  for (std::size_t shell = 0; shell < shells; ++shell) {
    bra_occupations[shell] = bra.shells[shell].occupation;
    bra_labels[shell] = bra.shells[shell].label;
    ket_occupations[shell] = ket.shells[shell].occupation;
    ket_labels[shell] = ket.shells[shell].label;
  }
  for (std::size_t step = 0; step < active_shells.size(); ++step) {
    active_shells[step] = tensor.parts[step].shell % static_cast<std::uint8_t>(shells);
  }
  for (std::size_t step = 0; step < active_shells.size(); ++step) {
    const std::size_t shell = active_shells[step];
    calculator.steps[step] = {.bra = {bra_occupations[shell], bra_labels[shell]},
                              .ket = {ket_occupations[shell], ket_labels[shell]},
                              .part = tensor.parts[step]};
  }
}

[[gnu::noinline, gnu::flatten]] void fill_short_vectors(Heap& heap, Calculator& calculator,
                                                        const State& bra, const State& ket) {
  plan_steps(calculator, bra, ket, [&](std::size_t size) {
    return std::vector<std::uint8_t, FromHeap<std::uint8_t>>(size, FromHeap<std::uint8_t>(heap));
  });
}

[[gnu::noinline, gnu::flatten]] void fill_inline_vectors(Calculator& calculator, const State& bra,
                                                         const State& ket) {
  plan_steps(calculator, bra, ket,
             [](std::size_t size) { return SmallVector<std::uint8_t, kInlineRoom>(size); });
}

[[gnu::noinline]] Array<std::uint16_t> list_irreps(Heap& heap, const Step& step) {
  Array<std::uint16_t> irreps(heap, ((step.bra.label ^ step.ket.label) & 1) != 0 ? 2 : 1);
  int next = std::abs(step.bra.label - step.ket.label) + step.part.label;
  for (std::uint16_t& irrep : irreps)
    irrep = static_cast<std::uint16_t>(std::exchange(next, next + 2));
  return irreps;
}

[[gnu::noinline]] Array<WignerKey> list_wigner_keys(const Model& model, Heap& heap,
                                                    std::size_t paths, std::uint32_t history) {
  Array<WignerKey> keys(heap, paths);
  for (WignerKey& key : keys) {
    const std::uint64_t number = model.problem.size.coefficient_for(history);
    for (std::size_t place = 0; place < key.size(); ++place) key[place] = number >> 2 * place & 3;
    history += kPathStride;
  }
  return keys;
}

[[gnu::noinline]] Array<double> gather_weights(Model& model, Heap& heap, std::size_t count,
                                               std::span<const WignerKey> keys,
                                               std::span<const std::uint16_t> irreps) {
  std::array<double, kMostPaths> coefficients{};
  for (std::size_t path = 0; path < keys.size(); ++path) {
    coefficients[path] = look_up_coefficient(model, keys[path]);
  }
  Array<double> weights(heap, count);
  for (unsigned index = 0, path = 0; index < count; ++index) {
    const unsigned irrep = index % 2 == 0 ? irreps.front() : irreps.back();
    weights[index] = coefficients[path] * 64 / (64 + irrep + index);
    if (++path == keys.size()) path = 0;
  }
  return weights;
}

[[gnu::noinline]] Array<float> fill_rme_buffer(Heap& heap, std::size_t size,
                                               std::span<const double> weights,
                                               const Rme* previous) {
  static constexpr std::array<float, 1> kNothing{};
  const std::span<const float> before =
      previous != nullptr ? std::span<const float>(previous->elements) : kNothing;
  Array<float> buffer(heap, size);
  std::size_t weight = 0;
  std::size_t source = 0;
  for (float& element : buffer) {
    element = static_cast<float>(weights[weight] * (1.0 + before[source]));
    if (++weight == weights.size()) weight = 0;
    if (++source == before.size()) source = 0;
  }
  return buffer;
}

[[gnu::noinline]] void create_rme_object(Model& model, Heap& heap, Calculator& calculator,
                                         Array<float> buffer, std::uint32_t history) {
  calculator.last = model.rmes.create(heap, std::move(buffer), calculator.last, history);
}

[[gnu::noinline]] void couple_shell(Model& model, Heap& heap, Calculator& calculator,
                                    const Step& step) {
  const Rme* previous = calculator.last;
  const Array<std::uint16_t> irreps = list_irreps(heap, step);
  const unsigned particles = step.bra.occupation + step.ket.occupation;
  std::uint32_t history = previous != nullptr ? previous->history : 0;
  history += (step.bra.label << 12) + (irreps.front() << 5) + particles;
  history *= kHistoryFactor;
  const Array<WignerKey> keys = list_wigner_keys(model, heap, step.part.paths, history);
  const Array<double> weights = gather_weights(model, heap, 5 + (particles & 3), keys, irreps);
  create_rme_object(model, heap, calculator,
                    fill_rme_buffer(heap, step.part.elements, weights, previous), history);
}

// The two short-lived buffers, which are either as long as needed or of a fixed length.

[[gnu::noinline]] Array<float> fill_product_buffer(Heap& heap, std::size_t length, const Rme& first,
                                                   const Rme& last) {
  Array<float> buffer(heap, length);
  float* next = buffer.data();
  for (const float row : first.elements) {
    for (const float column : last.elements) *next++ = row * column;
  }
  return buffer;
}

[[gnu::noinline]] Array<float> fill_factor_buffer(Heap& heap, std::size_t length, const Rme& first,
                                                  const Rme& last) {
  Array<float> buffer(heap, length);
  float* next = buffer.data();
  for (unsigned row = 0; row < first.elements.size(); ++row) {
    for (unsigned column = 0; column < last.elements.size(); ++column) {
      *next++ = 1 / static_cast<float>(1 + row + column);
    }
  }
  return buffer;
}

[[gnu::noinline]] double sum_rmes(const Model& model, Heap& heap, const Calculator& calculator) {
  double sum = 0;
  const Rme& last = *calculator.last;
  const Rme* first = &last;
  for (;; first = first->previous) {
    for (const float element : first->elements) sum += element;
    if (first->previous == nullptr) break;
  }
  if (!calculator.tensor.contracts) return sum;
  const std::size_t needed = first->elements.size() * last.elements.size();
  const std::size_t length = model.remedies.exact_buffers ? needed : kFixedBufferLength;
  const Array<float> products = fill_product_buffer(heap, length, *first, last);
  const Array<float> factors = fill_factor_buffer(heap, length, *first, last);
  for (std::size_t index = 0; index < needed; ++index) sum += products[index] * factors[index];
  return sum;
}

/// The calculators of one block, which live until it is done.
class TensorGroup {
 public:
  [[gnu::noinline]] TensorGroup(Model& model, Heap& heap, std::size_t tensors)
      : model_(model), heap_(heap), calculators_(heap, tensors) {}

  [[gnu::noinline]] ~TensorGroup() {
    for (Calculator* calculator : calculators()) {
      for (Rme* rme = calculator->last; rme != nullptr;) {
        model_.rmes.destroy(heap_, std::exchange(rme, rme->previous));
      }
      model_.calculators.destroy(heap_, calculator);
    }
  }

  [[gnu::noinline]] Calculator& create_calculator(const Tensor& tensor) {
    calculators_[count_] = model_.calculators.create(heap_, tensor);
    return *calculators_[count_++];
  }

  [[nodiscard]] std::span<Calculator*> calculators() const { return calculators_.first(count_); }

 private:
  Model& model_;
  Heap& heap_;
  Array<Calculator*> calculators_;
  std::size_t count_ = 0;
};

double calculate_block(Model& model, Heap& heap, std::uint64_t block) {
  const Problem& problem = model.problem;
  const Bra& bra = problem.bras[block / problem.kets.size()];
  const Ket& ket = problem.kets[block % problem.kets.size()];
  TensorGroup group(model, heap, ket.tensor_count);
  for (const Tensor& tensor :
       std::span(problem.tensors).subspan(bra.first_tensor, ket.tensor_count)) {
    Calculator& calculator = group.create_calculator(tensor);
    if (model.remedies.small_vectors) {
      fill_inline_vectors(calculator, bra, ket);
    } else {
      fill_short_vectors(heap, calculator, bra, ket);
    }
    for (std::size_t step = 0; step < tensor.part_count; ++step) {
      couple_shell(model, heap, calculator, calculator.steps[step]);
    }
  }
  double value = 0;
  for (const Calculator* calculator : group.calculators()) {
    value += calculator->tensor.strength * sum_rmes(model, heap, *calculator);
  }
  return value;
}

}  // namespace headrace::detail::shell
