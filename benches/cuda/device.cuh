// Checked CUDA calls, device arrays, and the library objects behind SpMV.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusparse.h>

#include "../peer.hpp"

// The runtime, cuBLAS and cuSPARSE all report success as zero.
#define CHECKED(call) check_status(static_cast<int>(call), #call)

inline void check_status(int status, const char* call) {
    if (status == 0) return;
    std::fprintf(stderr, "%s failed with status %d\n", call, status);
    std::exit(1);
}

inline void wait_for_device() {
    CHECKED(cudaGetLastError());
    CHECKED(cudaStreamSynchronize(0));
}

template <class T>
class Array {
    T* first = nullptr;
    size_t size;

    template <class Element>
    static std::vector<T> tabulate(size_t n, Element element) {
        std::vector<T> values(n);
        for (size_t i = 0; i < n; i++) values[i] = element(i);
        return values;
    }

public:
    explicit Array(size_t n) : size(n) {
        CHECKED(cudaMalloc(&first, std::max<size_t>(n, 1) * sizeof(T)));
        CHECKED(cudaMemset(first, 0, n * sizeof(T)));
    }
    explicit Array(const std::vector<T>& from) : Array(from.size()) {
        CHECKED(cudaMemcpy(first, from.data(), size * sizeof(T), cudaMemcpyHostToDevice));
    }
    template <class Element>
    Array(size_t n, Element element) : Array(tabulate(n, element)) {}
    Array(const Array&) = delete;
    ~Array() { cudaFree(first); }

    operator T*() const { return first; }

    std::vector<T> to_host() const {
        std::vector<T> values(size);
        CHECKED(cudaMemcpy(values.data(), first, size * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }
};

// y = A x by cuSPARSE, with all of its preparation done once.
class Product {
    static constexpr cusparseOperation_t as_it_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
    static constexpr cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_ALG_DEFAULT;
    const double one = 1, zero = 0;
    Array<int> offsets, columns;
    Array<double> values;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x, y;
    void* scratch = nullptr;

    // The calls for size, preparation and product differ only in their last argument.
    template <class Function, class Last>
    cusparseStatus_t call(Function function, Last last) const {
        return function(handle, as_it_is, &one, a, x, &zero, y, CUDA_R_64F, algorithm, last);
    }

public:
    Product(const GridMatrix& matrix, double* output, double* input)
        : offsets(matrix.offsets), columns(matrix.columns), values(matrix.values) {
        long n = matrix.rows;
        CHECKED(cusparseCreate(&handle));
        CHECKED(cusparseCreateCsr(&a, n, n, matrix.entries(), offsets, columns, values,
                                  CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                  CUDA_R_64F));
        CHECKED(cusparseCreateDnVec(&x, n, input, CUDA_R_64F));
        CHECKED(cusparseCreateDnVec(&y, n, output, CUDA_R_64F));
        size_t bytes = 0;
        CHECKED(call(cusparseSpMV_bufferSize, &bytes));
        CHECKED(cudaMalloc(&scratch, bytes));
        CHECKED(call(cusparseSpMV_preprocess, scratch));
    }
    ~Product() {
        cudaFree(scratch);
        cusparseDestroyDnVec(y);
        cusparseDestroyDnVec(x);
        cusparseDestroySpMat(a);
        cusparseDestroy(handle);
    }

    void queue() const { CHECKED(call(cusparseSpMV, scratch)); }
};
