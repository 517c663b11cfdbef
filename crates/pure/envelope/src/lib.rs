//! The defect record, its filing gate and its fingerprint.
