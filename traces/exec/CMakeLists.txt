warpsim_part(traces_exec hwy::hwy Eigen3::Eigen Boost::headers)
# Each Highway target compiles the hot handlers once more, so only these are built.
target_compile_definitions(traces_exec PRIVATE "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR)")
# A register's row is written as one type and read as another.
target_compile_options(traces_exec PRIVATE -fno-strict-aliasing)
# Instruction semantics are loops over lanes that the compiler vectorises. Nothing reads the host's exception flags.
target_compile_options(traces_exec PRIVATE -fopenmp-simd -fno-trapping-math
                       $<IF:$<CXX_COMPILER_ID:GNU>,-fvect-cost-model=dynamic$<SEMICOLON>-Wno-psabi,-Wno-pass-failed>)
