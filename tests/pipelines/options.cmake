set(threaded TRUE)
