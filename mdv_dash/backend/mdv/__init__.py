"""Multi-scale Deviation of the Volume (Hu and Sung, "Finding Outliers at Multiple Scales")."""
