/* One line of text on the last row of the terminal behind stderr. While it is shown, the rows above it scroll on their
 * own, so whatever any thread or process prints stays whole. There is one for the process; callers take turns. */
#ifndef VONK_DRIVER_STATUS_LINE_H
#define VONK_DRIVER_STATUS_LINE_H

#include <stdbool.h>

enum { VONK_STATUS_COLUMNS = 160 };

/* Whether stderr is a terminal that no pager reading stdout may be using. */
bool vonk_status_line_possible(void);
/* Takes the row if need be, and returns its width: at most VONK_STATUS_COLUMNS, and 0 if nothing can be shown now. */
int vonk_status_line_reserve(void);
/* The text fits, and holds no control characters. */
void vonk_status_line_write(const char *text);
/* Gives the row back, if it was taken. So do exit and, unless the program handles them, fatal signals and Ctrl-Z. */
void vonk_status_line_clear(void);

#endif
