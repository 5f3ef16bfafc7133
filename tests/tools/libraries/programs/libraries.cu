// Checks cuBLAS, cuBLASLt and cuRAND against the host. Its arguments name the parts to run. Apart from `refusals`
// and one marked line, it passes with NVIDIA's libraries too.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <curand.h>

#include <map>

#include "arrays.cuh"

namespace {

cublasHandle_t handle;
constexpr cublasOperation_t kN = CUBLAS_OP_N, kT = CUBLAS_OP_T, kC = CUBLAS_OP_C;

struct Types {
  cudaDataType in, out, scale;
  cublasComputeType_t compute;
};
constexpr Types kFloat{CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F};
constexpr Types kTf32{CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32};
constexpr Types kDouble{CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F};
constexpr Types kComplex{CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F};
constexpr Types kDoubleComplex{CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F};
constexpr Types kHalf{CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F};
constexpr Types kHalfToFloat{CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F};
constexpr Types kBFloat{CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F};
constexpr Types kBytes{CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I};

// Element (row, column) of op(M).
Number element(const Array& matrix, int start, int leading, cublasOperation_t op, int row, int column) {
  const Number value = matrix.values[start + (op == kN ? row + column * leading : column + row * leading)];
  return op == kC ? std::conj(value) : value;
}

struct Shape {
  int m, n, k, padding = 0, batches = 1;
  bool listed = false;
  double beta = 3;
};

// The padding of C must stay as it was. With three batches, alpha and beta are on the device.
void check_gemm(Types types, cublasOperation_t op_a, cublasOperation_t op_b, Shape shape) {
  const auto [m, n, k, padding, batches, listed, beta] = shape;
  const int lda = (op_a == kN ? m : k) + padding, ldb = (op_b == kN ? k : n) + padding, ldc = m + padding;
  const int step_a = lda * (op_a == kN ? k : m), step_b = ldb * (op_b == kN ? n : k), step_c = ldc * n;
  Array a(types.in, step_a * batches + 1), b(types.in, step_b * batches + 1), c(types.out, step_c * batches);
  Array factors(types.scale, 2);
  factors.values = {Number(2, factors.parts - 1), beta};
  factors.upload();
  alignas(16) char on_host[32];
  cudaMemcpy(on_host, factors.device, 2 * factors.bytes, cudaMemcpyDeviceToHost);
  const char* const alpha = batches == 3 ? factors.device : on_host;
  if (beta == 0 && padding == 0) cudaMemset(c.device, 0xFF, c.values.size() * c.bytes);  // NaNs, which are not read

  void** lists;
  cudaMallocManaged(&lists, 3 * batches * sizeof(void*));
  for (int batch = 0; batch < batches; ++batch) {
    lists[batch] = a.at(batch * step_a);
    lists[batches + batch] = b.at(batch * step_b);
    lists[2 * batches + batch] = c.at(batch * step_c);
    for (int i = 0; i < m * n; ++i) {
      Number sum = 0, &result = c.values[batch * step_c + i % m + i / m * ldc];
      for (int l = 0; l < k; ++l)
        sum += element(a, batch * step_a, lda, op_a, i % m, l) * element(b, batch * step_b, ldb, op_b, l, i / m);
      result = factors.values[0] * sum + beta * result;
    }
  }
  cublasSetPointerMode(handle, batches == 3 ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
  const cublasStatus_t status =
      listed ? cublasGemmBatchedEx(handle, op_a, op_b, m, n, k, alpha, lists, types.in, lda, lists + batches, types.in,
                                   ldb, alpha + factors.bytes, lists + 2 * batches, types.out, ldc, batches,
                                   types.compute, CUBLAS_GEMM_DEFAULT)
             : cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a.at(), types.in, lda, step_a, b.at(),
                                          types.in, ldb, step_b, alpha + factors.bytes, c.at(), types.out, ldc, step_c,
                                          batches, types.compute, CUBLAS_GEMM_DEFAULT);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
  char what[100];
  std::snprintf(what, sizeof what, "gemm of type %d in %d, %d%d, %dx%dx%d+%d, %d batches: status %d", types.in,
                types.compute, op_a, op_b, m, n, k, padding, batches, status);
  expect(status == 0 && c.matches(), what);
  cudaFree(lists);
}

void gemm() {
  for (const Types& types : {kFloat, kTf32, kDouble, kComplex, kDoubleComplex, kHalf, kHalfToFloat, kBFloat}) {
    for (const cublasOperation_t op_a : {kN, kC}) {
      for (const cublasOperation_t op_b : {kN, kT}) {
        check_gemm(types, op_a, op_b, {67, 21, 35, 2});
        check_gemm(types, op_a, op_b, {136, 24, 72, 0, 1, false, 0});
        check_gemm(types, op_a, op_b, {37, 2, 72});
      }
    }
    check_gemm(types, kT, kN, {16, 136, 40, 8, 3});
    check_gemm(types, kN, kN, {8, 8, 8, 0, 2, true});
    check_gemm(types, kT, kN, {1, 40, 300, 1, 2});
    check_gemm(types, kN, kN, {9, 9, 0, 1});
  }
  check_gemm(kTf32, kT, kN, {8, 8, 1000});  // goes round the ring of stages several times
  check_gemm(kBytes, kT, kN, {132, 20, 144});
  check_gemm(kBytes, kN, kN, {32, 20, 16});  // which cuBLAS refuses
}

// With few SMs, these get the tall tile.
void tall() {
  for (const cublasOperation_t op : {kN, kT}) {
    check_gemm(kBFloat, op, op, {504, 136, 328, 0, 1, false, 0});
    check_gemm(kHalfToFloat, op, op == kN ? kT : kN, {504, 136, 72});
  }
}

void typed_calls() {
  constexpr int kM = 6, kK = 5;
  Array a(CUDA_R_64F, kM * kK), x(CUDA_R_64F, 2 * kM), y(CUDA_R_64F, kM), flipped(CUDA_R_64F, kM * kK);
  const double one = 1, zero = 0;
  SUCCEEDS(cublasDgemv(handle, kT, kM, kK, &one, a.at<double>(), kM, x.at<double>(), -2, &one, y.at<double>(), 1));
  for (int i = 0; i < kM * kK; ++i) y.values[i / kM] += a.values[i] * x.values[2 * (kM - 1 - i % kM)];
  EXPECT(y.matches());
  SUCCEEDS(cublasDger_64(handle, kM, kK, &one, x.at<double>(), 2, y.at<double>(), 1, a.at<double>(), kM));
  for (int i = 0; i < kM * kK; ++i) a.values[i] += x.values[2 * (i % kM)] * y.values[i / kM];
  SUCCEEDS(cublasDdgmm(handle, CUBLAS_SIDE_RIGHT, kM, kK, a.at<double>(), kM, x.at<double>(), 1, a.at<double>(), kM));
  for (int i = 0; i < kM * kK; ++i) flipped.values[i / kM + i % kM * kK] = a.values[i] *= x.values[i / kM];
  SUCCEEDS(cublasDgeam(handle, kT, kN, kK, kM, &one, a.at<double>(), kM, &zero, nullptr, kK, flipped.at<double>(), kK));
  EXPECT(a.matches() && flipped.matches());
  for (const int lda : {kM - 1, kM}) {
    EXPECT(cublasDgemm(handle, kN, kN, kM, 1, kK, &one, a.at<double>(), lda, x.at<double>(), kK, &zero, y.at<double>(),
                       kM) == (lda < kM ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS));
  }

  // 1 + 2^-12 is a float, and TF32 rounds it to 1.
  Array fine(CUDA_R_32F, 128 * 128), ones(CUDA_R_32F, 128 * 128), sums(CUDA_R_32F, 128 * 128);
  fine.values.assign(128 * 128, 1 + 0x1p-12);
  ones.values.assign(128 * 128, 1);
  fine.upload();
  ones.upload();
  for (const cublasMath_t mode : {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_DEFAULT_MATH}) {
    const float alpha = 1, beta = 0;
    cublasSetMathMode(handle, mode);
    SUCCEEDS(cublasSgemm(handle, kT, kN, 128, 128, 128, &alpha, fine.at<float>(), 128, ones.at<float>(), 128, &beta,
                         sums.at<float>(), 128));
    sums.values.assign(128 * 128, mode == CUBLAS_DEFAULT_MATH ? 128 + 0x1p-5 : 128);
    EXPECT(sums.matches());
  }
}

void level1() {
  for (const int n : {7, 2500}) {
    Array x(CUDA_R_32F, 2 * n), y(CUDA_R_32F, n);
    x.values[2 * (n - 3)] = x.values[2 * (n - 1)] = -9;
    x.upload();
    const float two = 2, three = 3;
    SUCCEEDS(cublasSaxpy(handle, n, &two, x.at<float>(), -2, y.at<float>(), 1));
    SUCCEEDS(cublasSscal(handle, n, &three, y.at<float>(), 1));
    double dot = 0, sizes = 0, squares = 0;
    for (int i = 0; i < n; ++i) {
      y.values[i] = 3.0 * (y.values[i] + 2.0 * x.values[2 * (n - 1 - i)]);
      dot += (x.values[2 * i] * y.values[i]).real();
      sizes += std::abs(y.values[i]);
      squares += std::norm(y.values[i]);
    }
    float result = 0;
    int place = 0;
    EXPECT(cublasSdot(handle, n, x.at<float>(), 2, y.at<float>(), 1, &result) == 0 && result == dot);
    EXPECT(cublasSasum(handle, n, y.at<float>(), 1, &result) == 0 && result == sizes);
    EXPECT(cublasSnrm2(handle, n, y.at<float>(), 1, &result) == 0 && std::abs(result / std::sqrt(squares) - 1) < 1e-6);
    EXPECT(cublasIsamax(handle, n, x.at<float>(), 2, &place) == 0 && place == n - 2);
    EXPECT(cublasIsamax(handle, 0, x.at<float>(), 2, &place) == 0 && place == 0);
    SUCCEEDS(cublasSrot(handle, n, x.at<float>(), 2, y.at<float>(), 1, &two, &three));
    SUCCEEDS(cublasSswap(handle, n, x.at<float>(), 2, y.at<float>(), 1));
    SUCCEEDS(cublasScopy(handle, n, y.at<float>(), 1, x.at<float>(1), 2));
    for (int i = 0; i < n; ++i) {
      const Number old_x = x.values[2 * i], old_y = y.values[i];
      x.values[2 * i + 1] = y.values[i] = 2.0 * old_x + 3.0 * old_y;
      x.values[2 * i] = 2.0 * old_y - 3.0 * old_x;
    }
    EXPECT(x.matches() && y.matches());
  }

  Array z(CUDA_C_64F, 9), w(CUDA_C_64F, 9), dot(CUDA_C_64F, 1), huge(CUDA_R_64F, 2);
  dot.values[0] = 0;
  for (int i = 0; i < 9; ++i) dot.values[0] += std::conj(z.values[i]) * w.values[i];
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  SUCCEEDS(cublasZdotc(handle, 9, z.at<double2>(), 1, w.at<double2>(), 1, dot.at<double2>()));
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
  EXPECT(dot.matches());
  for (const double scale : {1e-200, 1e200}) {
    const double sides[]{4 * scale, 0, 3 * scale};
    double norm = 0;
    std::int64_t place = -1;
    SUCCEEDS(cublasSetVector(2, sizeof(double), sides, 2, huge.at(), 1));
    EXPECT(cublasDnrm2(handle, 2, huge.at<double>(), 1, &norm) == 0 && std::abs(norm / scale - 5) < 1e-12);
    EXPECT(cublasIdamin_64(handle, 2, huge.at<double>(), 1, &place) == 0 && place == 2);
  }
  double a = 3, b = -4, c = 0, s = 0;
  EXPECT(cublasDrotg(handle, &a, &b, &c, &s) == 0 && std::abs(a + 5) + std::abs(c + 0.6) + std::abs(s - 0.8) < 1e-12);
}

// D = epilogue(transpose(A) * B + C), where D is not C.
cublasStatus_t check_epilogue(cudaDataType in, cudaDataType out, cublasLtEpilogue_t epilogue, bool by_rows = false) {
  constexpr int kM = 48, kColumns = 16, kK = 32;
  Array a(in, kM * kK), b(in, kK * kColumns), c(out, kM * kColumns), d(out, kM * kColumns), saved(out, kM * kColumns);
  Array bias(out, kM);
  cublasLtMatmulDescOpaque_t matmul;
  cublasLtMatmulDescInit(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const auto set = [&](auto attribute, auto value) {
    SUCCEEDS(cublasLtMatmulDescSetAttribute(&matmul, attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, kT);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  if (epilogue & CUBLASLT_EPILOGUE_BIAS) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.at());
  if (epilogue & 128) set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, saved.at());
  if (epilogue & 128) set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, std::int64_t{kM});
  cublasLtMatrixLayout_t of_a, of_b, of_d;
  cublasLtMatrixLayoutCreate(&of_a, in, kK, kM, kK);
  cublasLtMatrixLayoutCreate(&of_b, in, kK, kColumns, kK);
  cublasLtMatrixLayoutCreate(&of_d, out, kM, kColumns, by_rows ? kColumns : kM);
  const int order = by_rows ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL;
  cublasLtMatrixLayoutSetAttribute(of_d, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);

  const auto gelu = [](double x) { return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); };
  const float alpha = 0.125f, beta = epilogue == CUBLASLT_EPILOGUE_DGELU ? 0 : 1;
  for (int i = 0; i < kM * kColumns; ++i) {
    const int at = by_rows ? i % kM * kColumns + i / kM : i;
    double sum = beta * c.values[at].real() + (epilogue & CUBLASLT_EPILOGUE_BIAS ? bias.values[i % kM].real() : 0);
    for (int l = 0; l < kK; ++l) sum += alpha * (a.values[i % kM * kK + l] * b.values[i / kM * kK + l]).real();
    if (epilogue == CUBLASLT_EPILOGUE_GELU_AUX_BIAS) saved.values[i] = sum;
    const double input = saved.values[i].real();
    if (epilogue == CUBLASLT_EPILOGUE_DGELU) sum *= (gelu(input + 1e-6) - gelu(input - 1e-6)) / 2e-6;
    d.values[at] = epilogue & CUBLASLT_EPILOGUE_GELU ? gelu(sum) : epilogue & 2 ? std::max(sum, 0.0) : sum;
  }
  const auto light = reinterpret_cast<cublasLtHandle_t>(handle);
  cublasLtMatmulPreferenceOpaque_t preference;
  cublasLtMatmulPreferenceInit(&preference);
  cublasLtMatmulHeuristicResult_t choice;
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(light, &matmul, of_a, of_b, of_d, of_d, &preference, 1, &choice, &found);
  if (status != 0) return status;
  SUCCEEDS(cublasLtMatmul(light, &matmul, &alpha, a.at(), of_a, b.at(), of_b, &beta, c.at(), of_d, d.at(), of_d,
                          &choice.algo, nullptr, 0, nullptr));
  expect(found == 1 && d.matches(out == CUDA_R_16BF ? 1e-2 : 2e-3) && c.matches() && saved.matches(),
         "epilogue " + std::to_string(epilogue) + " of type " + std::to_string(in));
  return status;
}

void epilogues() {
  for (const cudaDataType type : {CUDA_R_32F, CUDA_R_16BF}) {
    for (const auto epilogue : {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU,
                                CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU}) {
      SUCCEEDS(check_epilogue(type, type, epilogue));
    }
    SUCCEEDS(check_epilogue(type, type, CUBLASLT_EPILOGUE_DEFAULT, true));
  }
  SUCCEEDS(check_epilogue(CUDA_R_8F_E4M3, CUDA_R_16F, CUBLASLT_EPILOGUE_BIAS));
}

// Prints what each distribution gives, in two calls after an offset, on the device and on the host.
void random_numbers() {
  constexpr std::size_t kFirst = 6, kCount = 9000;
  for (const curandRngType_t kind : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    const auto show = [&](const char* name, auto zero, auto generate, auto... parameters) {
      decltype(zero)* values;
      cudaMallocManaged(&values, kCount * sizeof zero);
      for (const auto create : {curandCreateGenerator, curandCreateGeneratorHost}) {
        curandGenerator_t generator;
        SUCCEEDS(create(&generator, kind));
        curandSetPseudoRandomGeneratorSeed(generator, 0x123456789);
        curandSetGeneratorOffset(generator, 300004);
        SUCCEEDS(generate(generator, values, kFirst, parameters...));
        SUCCEEDS(generate(generator, values + kFirst, kCount - kFirst, parameters...));
        cudaDeviceSynchronize();
        std::printf("%d %s:", kind, name);
        for (const int at : {0, 5, 6, 4097, 8999}) std::printf(" %.3f", static_cast<double>(values[at]));
        std::printf("\n");
        if (sizeof...(parameters) > 0 && kind == CURAND_RNG_PSEUDO_DEFAULT)
          EXPECT(generate(generator, values, 3, parameters...) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
        curandDestroyGenerator(generator);
      }
    };
    show("bits", 0U, curandGenerate);
    show("uniform", 0.0f, curandGenerateUniform);
    show("uniform double", 0.0, curandGenerateUniformDouble);
    show("normal", 0.0f, curandGenerateNormal, 1.0f, 2.0f);
    show("log-normal double", 0.0, curandGenerateLogNormalDouble, 1.0, 0.5);
  }
}

void refusals() {
  Array a(CUDA_R_32F, 4);
  const float one = 1;
  EXPECT(cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, kN, CUBLAS_DIAG_UNIT, 2, 2, &one, a.at<float>(),
                     2, a.at<float>(), 2) == CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT(cublasSgemmEx(handle, kN, kN, 1, 1, 1, &one, a.at(), CUDA_R_16F, 1, a.at(), CUDA_R_32F, 1, &one, a.at(),
                       CUDA_R_32F, 1) == CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT(check_epilogue(CUDA_R_32F, CUDA_R_32F, CUBLASLT_EPILOGUE_BGRADB) == CUBLAS_STATUS_NOT_SUPPORTED);
  curandGenerator_t generator;
  EXPECT(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_MTGP32) == CURAND_STATUS_TYPE_ERROR);
}

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, void (*)()> parts{{"gemm", gemm},           {"tall", tall},
                                                {"typed", typed_calls},   {"level1", level1},
                                                {"epilogues", epilogues}, {"random", random_numbers},
                                                {"refusals", refusals}};
  SUCCEEDS(cublasCreate(&handle));
  for (int i = 1; i < count; ++i) parts.at(words[i])();
  SUCCEEDS(cublasDestroy(handle));
  return failures == 0 ? 0 : 1;
}
