/* The intrusive doubly linked list, which also serves as an LRU order. A list is a ring through its
 * head; a link that is in no list points to itself. */
#ifndef WS_BASE_LIST_H
#define WS_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ws_link {
    struct ws_link *next;
    struct ws_link *previous;
} ws_link;

#define WS_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline void ws_list_init(ws_link *link)
{
    link->next = link;
    link->previous = link;
}

static inline bool ws_list_is_empty(const ws_link *head)
{
    return head->next == head;
}

static inline void ws_list_append(ws_link *head, ws_link *link)
{
    link->next = head;
    link->previous = head->previous;
    head->previous->next = link;
    head->previous = link;
}

static inline void ws_list_remove(ws_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    ws_list_init(link);
}

#endif
