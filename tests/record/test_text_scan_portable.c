/* The same tests, on the inline code that processors without SSE2 get. */
#define VONK_NO_SSE2
#include "test_text_scan.c" /* NOLINT(bugprone-suspicious-include) */
