"""S3 and AWS Batch on loopback."""
