/* libcurl, loaded on first use, and the process's idle connections. */
#ifndef VONK_IO_S3_CURL_H
#define VONK_IO_S3_CURL_H

#include <curl/curl.h>

#include "base/error.h"

/* clang-format off */
#define VONK_EACH_CURL_FUNCTION(X)                                                                          \
    X(global_init) X(slist_append) X(slist_free_all)                                                        \
    X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) X(easy_getinfo) X(easy_pause) X(easy_strerror) \
    X(multi_init) X(multi_cleanup) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll) \
    X(multi_info_read)
/* clang-format on */

/* vonk_curl.NAME is curl_NAME, once a connection has been taken. */
extern struct vonk_curl_functions {
#define VONK_DECLARE_CURL(name) __typeof__(curl_##name) *(name);
    VONK_EACH_CURL_FUNCTION(VONK_DECLARE_CURL)
} vonk_curl;

/* The multi handle keeps the socket between requests. */
typedef struct {
    CURLM *multi;
    CURL *easy;
} vonk_connection;

vonk_status vonk_connection_take(vonk_connection *connection, vonk_error *err);
/* Ends its transfer, if it has one. */
void vonk_connection_give_back(vonk_connection connection);

#endif
