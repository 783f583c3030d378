/* vonk: Spark Core without the JVM. This is the one header that a program includes.
 *
 *   vonk/records.h     record types                    vonk/context.h     starting, stopping, RDD handles
 *   vonk/functions.h   your functions                  vonk/operators.h   sources and transformations
 *   vonk/text.h        scanning and building lines     vonk/actions.h     what starts a job
 *   vonk/files.h       options for reading and saving  vonk/jobs.h        asynchronous actions, cancelling, listening
 *   vonk/errors.h      statuses and messages           vonk/shared.h      broadcasts and accumulators
 *
 * Errors. A transformation never returns NULL. A bad one returns a failed RDD, everything built on that inherits the
 * first error, and the action returns it. So a program checks only its actions.
 *
 * Ownership. Whatever you pass in (an env, a span, a path, a zero, options) is copied deeply before the call returns.
 *
 * Threads. Contexts, RDDs and jobs may be used from any thread at once, and concurrent actions are concurrent jobs.
 * Only vonk_stop, vonk_release and vonk_job_free must be the last use of their handle. The engine holds no lock while
 * it calls your code. Building an RDD or running an action inside a task is VONK_EINVAL. */
#ifndef VONK_H
#define VONK_H

#include <vonk/actions.h>
#include <vonk/context.h>
#include <vonk/errors.h>
#include <vonk/files.h>
#include <vonk/functions.h>
#include <vonk/jobs.h>
#include <vonk/operators.h>
#include <vonk/records.h>
#include <vonk/shared.h>
#include <vonk/text.h>

#include <vonk/call_sites.h>

#endif
