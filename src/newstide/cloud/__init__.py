"""AWS Batch jobs and S3 publishing."""
