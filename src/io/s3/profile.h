/* What Amazon's own tools read: AWS_* variables, ~/.aws/config and ~/.aws/credentials. */
#ifndef VONK_IO_S3_PROFILE_H
#define VONK_IO_S3_PROFILE_H

#include "base/error.h"
#include "base/properties.h"

/* NULL if it is unset or empty. */
const char *vonk_aws_variable(const char *name);

/* Adds the keys of AWS_PROFILE, which must exist, or else of the default profile. The credentials file wins. */
vonk_status vonk_aws_read_profile(vonk_properties *profile, vonk_error *err);

#endif
