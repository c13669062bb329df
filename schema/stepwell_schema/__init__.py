"""The process language: values, expressions, schemas, time and definitions. No I/O."""
