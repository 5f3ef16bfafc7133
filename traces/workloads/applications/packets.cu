// Networking: a table-driven CRC of each packet, and Base64 text of them all.
#include "../common.cuh"

constexpr int kPackets = 32768, kPacketBytes = 192;

__host__ __device__ uint32_t table_entry(uint32_t value) {
  for (int bit = 0; bit < 8; ++bit) value = value & 1 ? 0xedb88320u ^ value >> 1 : value >> 1;
  return value;
}

__host__ __device__ uint32_t crc_of(const uint8_t* bytes, int length, const uint32_t* table) {
  uint32_t crc = ~0u;
  for (int i = 0; i < length; ++i) crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
  return ~crc;
}

__host__ __device__ void encode_group(const uint8_t* in, char* out) {
  const uint32_t bits = in[0] << 16 | in[1] << 8 | in[2];
  for (int i = 0; i < 4; ++i) {
    const int digit = bits >> (18 - 6 * i) & 63;
    out[i] = digit < 26    ? 'A' + digit
             : digit < 52  ? 'a' + digit - 26
             : digit < 62  ? '0' + digit - 52
             : digit == 62 ? '+'
                           : '/';
  }
}

__global__ void checksums(const uint8_t* bytes, const int* lengths, uint32_t* sums) {
  __shared__ uint32_t table[256];
  table[threadIdx.x] = table_entry(threadIdx.x);
  __syncthreads();
  const int packet = blockIdx.x * blockDim.x + threadIdx.x;
  sums[packet] = crc_of(bytes + packet * kPacketBytes, lengths[packet], table);
}

__global__ void base64(const uint8_t* bytes, char* text, int groups) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < groups; i += gridDim.x * blockDim.x)
    encode_group(bytes + 3 * i, text + 4 * i);
}

int main() {
  const int groups = kPackets * kPacketBytes / 6;
  const auto bytes = random_ints<uint8_t>(kPackets * kPacketBytes, 1, 256);
  const auto lengths = random_ints(kPackets, 2, kPacketBytes);
  std::vector<uint32_t> table(256), sums(kPackets);
  std::vector<char> text(4 * groups);
  for (int i = 0; i < 256; ++i) table[i] = table_entry(i);
  for (int i = 0; i < kPackets; ++i) sums[i] = crc_of(&bytes[i * kPacketBytes], lengths[i], table.data());
  for (int i = 0; i < groups; ++i) encode_group(&bytes[3 * i], &text[4 * i]);
  DeviceArray<uint8_t> dbytes(bytes);
  DeviceArray<int> dlengths(lengths);
  DeviceArray<uint32_t> dsums(kPackets);
  DeviceArray<char> dtext(text.size());
  checksums<<<kPackets / 256, 256>>>(dbytes.data(), dlengths.data(), dsums.data());
  base64<<<1024, 256>>>(dbytes.data(), dtext.data(), groups);
  Checks checks;
  checks.equal("checksums", dsums.to_host(), sums);
  checks.equal("base64", dtext.to_host(), text);
  return checks.exit_code();
}
