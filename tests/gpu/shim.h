// Runs CUDA C on the host. The threads of a block take turns, from one barrier to the next.
#include <math.h>
#include <string.h>
#include <ucontext.h>
#include <utility>

#define __global__
#define __device__
#define __shared__ static

struct Index { unsigned x; };
static Index threadIdx, blockIdx, gridDim;
static ucontext_t scheduler, threads[BLOCK];
static char stacks[BLOCK][1 << 16];
static void (*body)(void**);
static void** arguments;
static int running;

static float __int_as_float(int bits) { float x; memcpy(&x, &bits, 4); return x; }
static void __syncthreads() { swapcontext(&threads[threadIdx.x], &scheduler); }
static void start() { body(arguments); running--; }

template <typename... T, size_t... I>
void spread(void (*kernel)(T...), void** args, std::index_sequence<I...>) { kernel((T)args[I]...); }
template <typename... T>
void call(void (*kernel)(T...), void** args) { spread(kernel, args, std::index_sequence_for<T...>()); }

extern "C" void launch(void (*entry)(void**), unsigned blocks, void** args) {
  body = entry, arguments = args, gridDim.x = blocks;
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
    for (int i = 0; i < BLOCK; i++) {
      getcontext(&threads[i]);
      threads[i].uc_stack = {stacks[i], 0, sizeof stacks[i]};
      threads[i].uc_link = &scheduler;
      makecontext(&threads[i], start, 0);
    }
    for (running = BLOCK; running;)
      for (threadIdx.x = 0; threadIdx.x < BLOCK; threadIdx.x++)
        swapcontext(&scheduler, &threads[threadIdx.x]);
  }
}
