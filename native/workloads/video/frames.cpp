#include "video/frames.hpp"

#include <cstring>
#include <random>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace headrace::detail {
namespace {

// In 256ths.
constexpr int kRed = 77;
constexpr int kGreen = 150;
constexpr int kBlue = 29;

void weigh(const std::uint8_t* __restrict rgb, std::uint8_t* __restrict grey) noexcept {
  for (std::size_t pixel = 0; pixel < kFramePixels; ++pixel) {
    const auto sum = static_cast<std::uint16_t>(
        kRed * rgb[3 * pixel] + kGreen * rgb[3 * pixel + 1] + kBlue * rgb[3 * pixel + 2] + 128);
    grey[pixel] = static_cast<std::uint8_t>(sum >> 8);
  }
}

#ifdef __x86_64__

/// Gives 32 bits to each of eight pixels.
[[gnu::target("avx2")]] __m256i weigh_eight(const std::uint8_t* rgb) noexcept {
  // Green is split between red and blue, so that neither pair overflows 15 bits.
  const __m256i pairs = _mm256_setr_epi8(0, 1, 2, 1, 3, 4, 5, 4, 6, 7, 8, 7, 9, 10, 11, 10,  //
                                         4, 5, 6, 5, 7, 8, 9, 8, 10, 11, 12, 11, 13, 14, 15, 14);
  const __m256i weights =
      _mm256_set1_epi32(kRed | (128 - kRed) << 8 | kBlue << 16 | (128 - kBlue) << 24);
  const __m256i bytes = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(rgb + 8),
                                            reinterpret_cast<const __m128i*>(rgb));
  const __m256i halves = _mm256_maddubs_epi16(_mm256_shuffle_epi8(bytes, pairs), weights);
  return _mm256_madd_epi16(halves, _mm256_set1_epi16(1));
}

/// Gives 16 bits to each of sixteen pixels.
[[gnu::target("avx2")]] __m256i weigh_sixteen(const std::uint8_t* rgb) noexcept {
  const __m256i sums = _mm256_packus_epi32(weigh_eight(rgb), weigh_eight(rgb + 24));
  return _mm256_srli_epi16(_mm256_adds_epu16(sums, _mm256_set1_epi16(128)), 8);
}

/// A compiler's own vector code for `weigh` spends most of its time parting the colours.
[[gnu::target("avx2")]] void weigh_with_avx2(const std::uint8_t* rgb, std::uint8_t* grey) noexcept {
  const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  for (std::size_t pixel = 0; pixel < kFramePixels; pixel += 32) {
    const __m256i packed =
        _mm256_packus_epi16(weigh_sixteen(rgb + 3 * pixel), weigh_sixteen(rgb + 3 * pixel + 48));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(grey + pixel),
                        _mm256_permutevar8x32_epi32(packed, in_order));
  }
}

#endif

}  // namespace

std::vector<RgbFrame> generate_clip(std::size_t frames, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<RgbFrame> clip(frames);
  for (RgbFrame& frame : clip) {
    for (std::size_t first = 0; first < frame.bytes.size(); first += sizeof(std::uint64_t)) {
      const std::uint64_t noise = random();
      std::memcpy(&frame.bytes[first], &noise, sizeof noise);
    }
  }
  return clip;
}

void convert_to_grey(const RgbFrame& frame, GreyFrame& grey,
                     [[maybe_unused]] VectorIsa isa) noexcept {
#ifdef __x86_64__
  if (isa != VectorIsa::baseline) return weigh_with_avx2(frame.bytes.data(), grey.pixels.data());
#endif
  weigh(frame.bytes.data(), grey.pixels.data());
}

}  // namespace headrace::detail
