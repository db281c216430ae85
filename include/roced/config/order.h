/* Sorting, for qsort() and its comparators. */
#pragma once

#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define VEC_SORT(vec, comparator)                                                 \
    do {                                                                          \
        if ((vec)->count > 1)                                                     \
            qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), comparator); \
    } while (0)
