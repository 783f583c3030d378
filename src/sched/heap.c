#include "sched/heap.h"

static void put(vonk_heap *heap, size_t place, vonk_heap_item *item) {
    heap->at[place - 1] = item;
    item->place = place;
}

static void settle(vonk_heap *heap, size_t place, vonk_heap_item *item, vonk_heap_before before) {
    for (; place > 1 && before(item, heap->at[place / 2 - 1]); place /= 2) put(heap, place, heap->at[place / 2 - 1]);
    for (size_t child = place * 2; child <= heap->len; place = child, child *= 2) {
        if (child < heap->len && before(heap->at[child], heap->at[child - 1])) child++;
        if (!before(heap->at[child - 1], item)) break;
        put(heap, place, heap->at[child - 1]);
    }
    put(heap, place, item);
}

bool vonk_heap_update(vonk_heap *heap, vonk_heap_item *item, bool belongs, vonk_heap_before before) {
    if (belongs) {
        if (!item->place && !vonk_vec_push(heap, item)) return false;
        settle(heap, item->place ? item->place : heap->len, item, before);
    } else if (item->place) {
        vonk_heap_item *last = heap->at[--heap->len];
        if (last != item) settle(heap, item->place, last, before);
        item->place = 0;
    }
    return true;
}
